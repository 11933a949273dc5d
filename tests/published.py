"""What the binary says of itself, for the references and the snapshot of the published surface."""

import json
import os
import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
# `scripts/regenerate` sets it.
MAY_WRITE = bool(os.environ.get("SUREFILE_REGENERATE"))


def reference(site):
    """The refusal codes, the settings, the names of the sets of tools, and the native tools' parameters."""
    return json.loads(site.run("reference", check=True).stdout)


def tool_sets(site):
    """The tools of each set, as a client gets them."""
    names = reference(site)["sets"]
    return {name: site.serve(".", "--tools", name).request("tools/list")["result"]["tools"] for name in names}


def parameters(schema, prefix=""):
    """The name, type, need and description of each, and of those in a list's objects."""
    for name, field in schema["properties"].items():
        items = field.get("items", {})
        kind = f"list of {items['type']}s" if items else field["type"]
        is_required = name in schema.get("required", [])
        yield prefix + name, field.get("enum", kind), is_required, field.get("description", "")
        if "properties" in items:
            yield from parameters(items, f"{prefix}{name}[].")


def commands(site):
    """For each command, and under "" for the program itself: its summary, its usage and its arguments."""

    def described(*words):
        text = site.run(*words, "-h", check=True).stdout
        listed = "".join(re.findall(r"^(?:Arguments|Options):\n((?:  .*\n)+)", text, re.MULTILINE))
        arguments = dict(re.findall(r"^ +(\S.*?)  +(.*)", listed, re.MULTILINE))
        assert len(arguments) == listed.count("\n"), text
        return text.splitlines()[0], re.search(r"Usage: (.*)", text)[1], arguments

    listed = site.run("-h").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [name for name in re.findall(r"^  (\S+)", listed, re.MULTILINE) if name != "help"]
    return {"": described(), **{name: described(name) for name in names}}
