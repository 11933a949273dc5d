"""What is published is kept for good. `surface.txt` has a line for each such thing, and none may go."""

import html
import importlib
import inspect
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image
from published import MAY_WRITE, REPOSITORY, commands, parameters, reference, tool_sets
from test_watch import Watch

SNAPSHOT = REPOSITORY / "tests/surface.txt"


def cargo(*words):
    return subprocess.check_output(["cargo", *words, "--quiet", "--locked", "--no-deps"], cwd=REPOSITORY)


def rust():
    """The library's exports, from the pages that rustdoc writes. Its JSON needs a nightly compiler."""
    metadata = json.loads(cargo("metadata", "--format-version=1"))
    [features] = [package["features"] for package in metadata["packages"] if package["name"] == "surefile"]
    yield from (f"feature {name}" for name in features)
    cargo("doc", "--workspace", "--lib")
    pages = Path(metadata["target_directory"]) / "doc/surefile"
    for kind, name in re.findall(r'<li><a href="(\w+)\.(\w+)\.html"', (pages / "all.html").read_text()):
        yield f"{kind} {name}"
        yield from rust_members(kind, name, (pages / f"{kind}.{name}.html").read_text())


def rust_members(kind, name, page):
    def headers(anchor, part):
        """The code under each anchor whose id has this prefix."""
        found = re.findall(
            rf'(?s) id="{anchor}[^"]*".*?(?:class="code-header"|<code)>(.*?)</(?:h\d|code)>', part
        )
        texts = (
            " ".join(html.unescape(re.sub("<[^>]*>", " " if "where" in code else "", code)).split())
            for code in found
        )
        return [re.sub(r"(?<=\() |,? (?=\))|\b(\w+::)+", "", text) for text in texts]

    own, _, traits = page.partition(' id="trait-implementations"')
    traits, _, automatic = traits.partition(' id="synthetic-implementations"')
    members = headers(r"(?:structfield|variant)\.", own)
    yield from (f"{name}::{member}" for member in members)
    # Without the attribute, a new member would break its users.
    if members and "#[non_exhaustive]" not in own:
        yield f"{name} has just {len(members)} members"
    for signature in headers(r"(?:ty)?method\.", own):
        yield f"{name}::" + re.sub(r"^pub |\b[a-z_]+: ", "", signature)
    if kind == "trait":
        yield from re.findall(r"trait \w+: [^{]*", html.unescape(re.sub("<[^>]*>", "", page)))[:1]
    # A conversion into another crate's type is shown even if that holds a private one.
    yield from (
        line for line in headers("impl-", traits) if not re.search("StructuralPartialEq| for Vec<", line)
    )
    yield from headers("impl-(?:Send|Sync)-", automatic)


def python():
    """From the package as it is imported, so its native half must have been built."""
    sys.path.insert(0, str(REPOSITORY / "python"))
    package = importlib.import_module("surefile")
    names = [
        f"surefile.{module.name}"
        for module in pkgutil.iter_modules(package.__path__)
        if module.name[0] != "_"
    ]
    for module in [package, *map(importlib.import_module, names)]:
        defined = [
            name for name, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", [*defined, *inspect.get_annotations(module)]):
            if name[0] != "_":
                yield from python_item(f"{module.__name__}.{name}", getattr(module, name))


def python_item(name, item):
    if inspect.isfunction(item) or inspect.ismethod(item):
        yield from python_function(name, getattr(item, "__func__", item))
        return
    yield name
    if not inspect.isclass(item) or not item.__module__.startswith("surefile"):
        return
    public_bases = [base for base in item.__bases__ if base is not object and "._" not in base.__module__]
    yield from (f"{name} is a {base.__name__}" for base in public_bases)
    for owner in (owner for owner in item.__mro__ if owner is item or "._" in owner.__module__):
        for member in {*vars(owner), *inspect.get_annotations(owner)}:
            value = getattr(owner, member, None)
            if member[0] != "_":
                yield from python_item(f"{name}.{member}", value)
            elif member == "__init__" and is_for_users(item):
                yield from python_function(f"{name}.__init__", value)


def is_for_users(cls):
    """Whether users construct it themselves, and so rely on its constructor."""
    return not hasattr(cls, "__dataclass_fields__") and "native." not in str(inspect.signature(cls.__init__))


def python_function(name, function):
    """Each keyword has a line of its own, so that a new one changes no line."""
    leading = []
    for parameter in inspect.signature(function).parameters.values():
        text = str(parameter.replace(annotation=parameter.empty))
        if parameter.kind == parameter.KEYWORD_ONLY:
            yield f"{name}(*, {text})"
        else:
            leading.append(text)
    yield f"{name}({', '.join(leading)}){' async' if inspect.iscoroutinefunction(function) else ''}"


def command_lines(site):
    described = commands(site)
    for name, (_, usage, arguments) in described.items():
        yield usage.replace(" [OPTIONS]", "")
        flags = (re.sub("<.*>", "<VALUE>", flag) for flag in arguments if flag.startswith("-"))
        yield from (f"surefile {name} {flag}" for flag in flags)


def json_fields(site):
    def paths(value, above):
        for item in value if isinstance(value, list) else [value]:
            for key, inner in item.items() if isinstance(item, dict) else []:
                yield f"{above}.{key}"
                yield from paths(inner, f"{above}.{key}")

    site.file("a.txt", "a\nb\n")
    site.file("a.wav", b"RIFF\0")
    site.file("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": ""}] * 2, "nbformat": 4}))
    site.file("long.txt", "a line\n" * 200)
    picture, watch = Image.new("L", (9, 9)), Watch(site)
    picture.save(site.root / "a.png")
    picture.save(site.root / "a.pdf", save_all=True, append_images=[picture] * 30)
    for words in [
        *(["read", name] for name in (".", "a.png", "missing", "long.txt", "long.txt")),
        ["read", "a.pdf", "--text-only", "--set", "max_bytes=500"],
        *(["read", name, "--limit", "1"] for name in ("a.txt", "a.ipynb")),
        ["call", "list_allowed_directories", "{}"],
        ["call", "grep", '{"pattern": "^[ab]$", "output_mode": "content", "head_limit": 1}'],
        ["call", "read_media_file", '{"path": "a.wav"}'],
        ["edit", "a.txt", "--old", "a", "--new", "c"],
        ["doctor", "--set", "stale=merge"],
        ["doctor", "--set", "stale=unknown"],
        *(
            words.split()
            for words in ("history", "show 1", "show 1 --before a.txt", "history --clear", "config")
        ),
    ]:
        reply = json.loads(site.run(*words, "--json").stdout)
        yield from paths(reply, reply["kind"])
    yield from paths(watch.changes(), "watch")


def tools(site):
    for name, listed in tool_sets(site).items():
        for tool in listed:
            hints = [hint for hint in ("readOnlyHint", "destructiveHint") if tool["annotations"].get(hint)]
            yield f"{tool['name']} in {name} {' '.join(hints)}"
            fields = [*parameters(tool["inputSchema"])]
            required = [field for field, _, is_required, _ in fields if is_required]
            yield f"{tool['name']} requires: {' '.join(sorted(required))}"
            fields += parameters(tool["outputSchema"], "result.") if "outputSchema" in tool else []
            for field, kind, _, _ in fields:
                kinds = [kind] if isinstance(kind, str) else map(json.dumps, kind)
                yield from (f"{tool['name']}.{field}: {kind}" for kind in kinds)


def setting_keys(site):
    for setting in reference(site)["settings"]:
        yield f"{setting['key']} by default {json.dumps(setting['default'])}"
        yield from (f"{setting['key']} may be {word}" for word in setting["choices"])


def test_nothing_that_is_published_goes_missing(site):
    parts = {
        "code": reference(site)["codes"],
        "command": command_lines(site),
        "json": json_fields(site),
        "python": python(),
        "rust": rust(),
        "setting": setting_keys(site),
        "tool": tools(site),
    }
    now = {" ".join(f"{part} {line}".split()) for part, lines in parts.items() for line in lines}
    kept = set(SNAPSHOT.read_text().splitlines())
    if MAY_WRITE:
        kept |= now
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(kept)))
    assert not kept - now, "\n".join(
        [
            "These are gone. Put them back; or if no release has had them, delete their lines:",
            *sorted(kept - now),
        ]
    )
    assert not now - kept, "\n".join(
        ["These are new. If they are to be kept for good, run scripts/regenerate:", *sorted(now - kept)]
    )
