"""From Python's values to the engine's."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from _surefile import native

StrPath: TypeAlias = str | os.PathLike[str]
TextEdit: TypeAlias = tuple[str, str] | tuple[str, str, bool]
FileEdit: TypeAlias = tuple[StrPath, str, str] | tuple[StrPath, str, str, bool] | dict[str, Any]
Arguments: TypeAlias = Mapping[str, object] | str | None


def paths(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """One string is one path, and never a list of letters, of which "/" would be one."""
    return [given] if isinstance(given, str | bytes | os.PathLike) else list(given)


def pages(given: str | int | None) -> str | None:
    return str(given) if isinstance(given, int) else given


def context(given: int | tuple[int, int] | None) -> dict[str, object]:
    """A pair gives the lines before and after a match separately, under ripgrep's names."""
    return dict(zip(("-B", "-A"), given, strict=True)) if isinstance(given, tuple) else {"context": given}


def edits(given: Iterable[TextEdit]) -> list[Any]:
    """Each as a tuple of `old_string`, `new_string` and `replace_all`."""
    complete = []
    for edit in given:
        if not isinstance(edit, tuple | list) or len(edit) not in (2, 3):
            raise TypeError(f"each edit must be (old, new) or (old, new, replace_all), not {edit!r:.80}")
        complete.append((*edit, False)[:3])
    return complete


def call(tool: str, arguments: Arguments) -> native.Request:
    """Whatever a model can send must come back as a refusal, never as an exception."""
    if isinstance(arguments, str):
        text: str | None = arguments
    else:
        text = None if arguments is None else json.dumps(arguments, ensure_ascii=False, default=_for_json)
    return native.Request.call(as_unicode("tool", tool), text and as_unicode("arguments", text))


def as_unicode(name: str, text: str) -> str:
    """The text, with half of a surrogate pair spelt out."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def toml(key: str, value: object) -> str:
    """A setting's value, as a settings file would have it."""
    match value:
        case bool() | int() | float():
            return json.dumps(value)
        case str() | os.PathLike():
            return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
        case Mapping() if all(isinstance(name, str) for name in value):
            return (
                "{"
                + ", ".join(f"{toml(key, name)} = {toml(key, item)}" for name, item in value.items())
                + "}"
            )
        case list() | tuple() | set() | frozenset():
            return "[" + ", ".join(toml(key, item) for item in value) + "]"
    raise TypeError(
        f"`{key}` cannot hold {value!r:.80}; settings are strings, numbers, booleans, lists and dicts"
    )


def _for_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a tool's arguments must be JSON, which cannot hold a {type(value).__name__}")
