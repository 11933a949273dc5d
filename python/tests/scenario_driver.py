"""Makes the calls of the scenarios in `crates/surefile-cli/tests/scenarios` through the typed methods.

Its arguments are a root, a state directory, and settings as KEY=VALUE. Each line of input is a tool and its
arguments in JSON, and each line of output says whether the call was refused, and gives its text.
"""

import json
import keyword
import sys
import tomllib
from typing import Any

import surefile

TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}


def setting(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def conforms(value: object, schema: dict[str, Any]) -> bool:
    if not isinstance(value, TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, list):
        return all(conforms(item, schema["items"]) for item in value)
    if isinstance(value, dict):
        known = schema["properties"]
        is_complete = all(name in value for name in schema["required"])
        return is_complete and all(name in known and conforms(value[name], known[name]) for name in value)
    return True


def reply_to(tools: surefile.FileTools, schemas: dict[str, Any], tool: str, arguments: Any) -> surefile.Reply:
    """Only what a typed method cannot say goes through `call`: a dialect, or a shape that no schema lists."""
    if isinstance(arguments, dict) and arguments.get("agent"):
        tools = tools.agent(arguments.pop("agent"))
    if tool not in schemas or not conforms(arguments, schemas[tool]) or arguments.get("file_path") == "":
        return tools.call(tool, json.dumps(arguments))
    keywords = {f"{name}_" if keyword.iskeyword(name) else name: value for name, value in arguments.items()}
    try:
        return getattr(tools, tool)(**keywords)
    except surefile.Refusal as refusal:
        return refusal
    except ValueError:
        refusal = tools.call(tool, arguments)
        assert refusal.code == "bad_arguments", "only the typed method rejects this"
        return refusal


def main() -> None:
    root, state_dir, *pairs = sys.argv[1:]
    settings = {key: setting(value) for key, value in (pair.split("=", 1) for pair in pairs)}
    workspace = surefile.Workspace(root, state_dir=state_dir, **{"mode": "allow", **settings})
    tools = workspace.tools()
    schemas = {tool.name: tool.input_schema for tool in workspace.tool_definitions()}
    schemas = {name: schema for name, schema in schemas.items() if hasattr(tools, name)}
    for line in sys.stdin:
        reply = reply_to(tools, schemas, *json.loads(line))
        # Asking for the facts builds their dataclasses, which fails if one lacks a field that the engine has.
        for name in ("content", "files", "pictures"):
            if hasattr(type(reply), name):
                getattr(reply, name)
        print(json.dumps([reply.is_error, reply.text]), flush=True)


if __name__ == "__main__":
    main()
