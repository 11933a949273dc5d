"""docs/reference is what the binary says of itself, and the rest of the manual keeps up with it."""

import json
import re

import pytest
import python_methods
from published import MAY_WRITE, REPOSITORY, commands, parameters, reference, tool_sets

NOTICE = "<!-- scripts/regenerate writes this page from the code. -->"


def prose(text):
    """Escapes text that was not written as Markdown, apart from what it has in backticks."""
    special = r"`[^`]*`|([\\*<]|(?<!\w)_|\](?=\())"
    return re.sub(special, lambda found: f"\\{found[1]}" if found[1] else found[0], text)


def code(*words):
    return ", ".join(f"`{word}`" for word in words)


def table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def tools_page(site):
    yield "# Reference: tools"
    yield (
        "Each set's tools, as a model gets them. An argument in bold is required. "
        "[Tools](../tools.md) and [Switching](../switching.md) explain them."
    )
    for name, tools in tool_sets(site).items():
        yield f"## {name}"
        for tool in tools:
            yield f"### {tool['name']}"
            text = tool["description"]
            yield f"```text\n{text}\n```" if "\n" in text else prose(text)
            rows = [
                [
                    f"**`{name}`**" if is_required else code(name),
                    kind if isinstance(kind, str) else code(*kind),
                    prose(meaning),
                ]
                for name, kind, is_required, meaning in parameters(tool["inputSchema"])
            ]
            if rows:
                yield table(["argument", "type", "the model is told"], rows)


def commands_page(site):
    def flags(arguments):
        rows = [[code(name), prose(meaning.replace("=]", "]"))] for name, meaning in arguments.items()]
        return table(["argument", "meaning"], rows)

    described = commands(site)
    general = described.pop("")[2]
    shared = {name: meaning for name, meaning in described["call"][2].items() if name.startswith("--")}
    shared = {name: meaning for name, meaning in shared.items() if name not in general}
    sharers = [name for name, (_, _, arguments) in described.items() if shared.items() <= arguments.items()]
    yield "# Reference: commands"
    yield "Each one's `--help` adds examples. [Running it](../running.md#commands) tells what they print."
    yield from [
        "These go with every command that uses files, before its name or after. `--version` goes alone:",
        flags(general),
    ]
    yield from [f"These go with {code(*sharers)}:", flags(shared)]
    for name, (summary, usage, arguments) in described.items():
        yield from [f"## {name}", f"`{usage}`", f"{prose(summary)}."]
        said = general | (shared if name in sharers else {})
        if own := {flag: meaning for flag, meaning in arguments.items() if flag not in said}:
            yield flags(own)


def settings_page(site):
    rows = []
    for setting in reference(site)["settings"]:
        default, words, least = setting["default"], setting["choices"], setting["least"]
        others = code(*(word for word in words if word != default)) or (f"from {least}" if least else "")
        shown = default if words else json.dumps(default)
        rows.append([code(setting["key"]), code(shown), others, setting["description"]])
    yield "# Reference: settings"
    yield "[Running it](../running.md#settings) tells where they come from."
    yield "Patterns are in gitignore syntax, from a root."
    yield table(["key", "default", "other values", "meaning"], rows)


@pytest.mark.parametrize(
    "name, page", [("tools", tools_page), ("commands", commands_page), ("settings", settings_page)]
)
def test_a_reference_is_up_to_date(site, name, page):
    path, text = REPOSITORY / f"docs/reference/{name}.md", "\n\n".join([NOTICE, *page(site)]) + "\n"
    if MAY_WRITE:
        path.write_text(text)
    assert path.read_text() == text, "run scripts/regenerate"


def test_the_typed_methods_of_python_are_up_to_date(site):
    path, text = REPOSITORY / "python/surefile/_methods.py", python_methods.module(reference(site)["tools"])
    if MAY_WRITE:
        path.write_text(text)
    assert path.read_text() == text, "run scripts/regenerate"


def test_the_manual_explains_every_argument_of_the_native_tools(site):
    manual = "".join(page.read_text() for page in REPOSITORY.glob("docs/*.md"))
    for tool in tool_sets(site)["native"]:
        names = [tool["name"], *tool["inputSchema"]["properties"]]
        assert [name for name in names if f"`{name}`" not in manual and f"## {name}\n" not in manual] == []


def test_the_manual_explains_every_error_code(site):
    section = (REPOSITORY / "docs/tools.md").read_text().split("## Refusals")[1]
    explained = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*?\|", section, re.MULTILINE)))
    assert sorted(explained) == sorted(reference(site)["codes"])


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    pages = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md"), REPOSITORY / "fuzz/README.md"]
    for page in pages:
        for name, anchor in re.findall(r"(?<!\\)\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, name, anchor)
