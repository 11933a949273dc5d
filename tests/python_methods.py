"""Writes `python/surefile/_methods.py`: a typed method for each native tool, from its parameters."""

import keyword
import subprocess
import sys
import textwrap
from typing import Any, NamedTuple

from published import REPOSITORY

HEADER = '''\
"""A typed method for each native tool. scripts/regenerate writes this file from the tools' own parameters."""

from collections.abc import Iterable
from typing import Any, Literal

from _surefile.native import Request

from . import _arguments
from ._arguments import FileEdit, StrPath
from ._replies import Change, Reading, Reply, expect
'''

TYPES = {
    "path": "StrPath",
    "text": "str",
    "name": "str",
    "integer": "int",
    "count": "int",
    "place": "int",
    "number": "float",
    "flag": "bool",
    "switch": "bool",
}
# Where Python takes more shapes than JSON does: the type, and how it is passed on.
WIDER = {
    "pages": ("str | int", '"pages": _arguments.pages(pages)'),
    "context": ("int | tuple[int, int]", "**_arguments.context(context)"),
    "edits": ("Iterable[FileEdit]", '"edits": edits'),
}
# Besides those that are required, these may be given by position.
POSITIONAL = {"file_path", "path", "new_source"}


class Argument(NamedTuple):
    declaration: str
    entry: str
    doc: str
    is_positional: bool


def module(tools: list[dict[str, Any]]) -> str:
    parts = [HEADER]
    for name, prefix, wait in [("Methods", "", ""), ("AsyncMethods", "async ", "await ")]:
        parts.append(f"class {name}:\n    {prefix}def _run(self, request: Request) -> Reply:")
        parts.append("        raise NotImplementedError")
        parts += (method(tool, prefix, wait) for tool in tools)
    source = "\n".join(parts)
    for words in (["check", "--fix-only", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *words, "--stdin-filename", "python/surefile/_methods.py"]
        source = subprocess.check_output(command, input=source, text=True, cwd=REPOSITORY)
    return source


def method(tool: dict[str, Any], prefix: str, wait: str) -> str:
    arguments = [argument(parameter) for parameter in tool["parameters"] if parameter["is_listed"]]
    signature = ["self", *(each.declaration for each in arguments if each.is_positional)]
    if keywords := [each.declaration for each in arguments if not each.is_positional]:
        signature += ["*", *keywords]
    lines = textwrap.wrap(tool["description"], 96)
    if docs := [line for each in arguments for line in textwrap.wrap(each.doc, 94, subsequent_indent="    ")]:
        lines += ["", "Args:", *(f"    {line}" for line in docs), ""]
    doc = "\n        ".join(lines).replace("\\", "\\\\")
    result = "Reading" if tool["is_read_only"] else "Change"
    return f'''
    {prefix}def {tool["name"]}({", ".join(signature)}) -> {result}:
        """{doc}"""
        request = Request.typed("{tool["name"]}", {{{", ".join(each.entry for each in arguments)}}})
        return expect({result}, {wait}self._run(request))'''


def argument(parameter: dict[str, Any]) -> Argument:
    wire_name, description = parameter["name"], parameter["description"]
    name = f"{wire_name}_" if keyword.iskeyword(wire_name) else wire_name
    hint, entry = WIDER.get(name) or (type_of(parameter["kind"]), f'"{wire_name}": {name}')
    if not parameter["is_required"]:
        hint += " = False" if parameter["kind"] == "flag" else " | None = None"
    is_positional = parameter["is_required"] or name in POSITIONAL
    return Argument(f"{name}: {hint}", entry, description and f"{name}: {description}", is_positional)


def type_of(kind: str | dict[str, Any]) -> str:
    match kind:
        case {"choice": words}:
            return f"Literal{words}"
        case {"list": _}:
            return "Iterable[dict[str, Any]]"
        case str():
            return TYPES[kind]
    raise ValueError(kind)
