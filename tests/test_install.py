"""`install`, `uninstall` and `doctor`, on settings files as people keep them."""

import json
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import Site, as_root

APPLICATIONS = "Library/Application Support" if sys.platform == "darwin" else "config"
# Each host's own file, its project file, and the key of its servers.
HOSTS = {
    "codex": (".codex/config.toml", ".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
    "qwen": (".qwen/settings.json", ".qwen/settings.json", "mcpServers"),
    "opencode": ("config/opencode/opencode.json", "opencode.json", "mcp"),
    "cline": (".cline/data/settings/cline_mcp_settings.json", None, "mcpServers"),
    "claude-code": (".claude.json", ".mcp.json", "mcpServers"),
    "claude-desktop": (f"{APPLICATIONS}/Claude/claude_desktop_config.json", None, "mcpServers"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
    "vscode": (f"{APPLICATIONS}/Code/User/mcp.json", ".vscode/mcp.json", "servers"),
    "zed": ("config/zed/settings.json", ".zed/settings.json", "context_servers"),
}
RECORDS = ".local/share/surefile-install"
ALL_FLAGS = ("--trust", "--exclusive")

JSON_TEXTS = [
    "",
    "\n",
    "{}",
    "{ }\n",
    "{\n}\n",
    "// nothing yet\n",
    '{"a":1}',
    '{\n  "cut": "a\\ud83d", "low": "\\uDE80\\ud83d\\ude80", "path": "C:\\\\ud83d"\n}\n',
    '{ "a": 1, }\n',
    '{"mcpServers":{"notes":{"command":"notes"}},"tools":{"exclude":["x"]}}',
    '{\n  "mcpServers": {},\n  "tools": { "exclude": [] }\n}\n',
    '{\n  "mcpServers": null\n}\n',
    '{\n  "mcpServers": { "notes": { "command": "notes" } }\n}\n',
    '{\n  "mcpServers": {\n    // none yet\n  }\n}\n',
    '// top\n{\n\t"é": "\\u00e9", // why\n\t/* block */\n'
    '\t"mcpServers": {\n\t\t"notes": {},\n\t},\n\t// last\n}\n// end',
    '{\n\n  "tools": { "exclude": [\n\n    "x",\n\n  ] },\n  "mcpServers": { "a": {\n  }, "b": {} }\n\n}\n',
    '{\n    "a": 1.50 // no comma yet\n\n\n}\n\n',
    '{\n  "tools": {\n    "exclude": [\n      "glob", // mine\n      "x" // too\n    ]\n  }\n}\n',
]
TOML_TEXTS = [
    "",
    "# nothing yet\n",
    "# no last line break",
    'model = "o9"',
    "model = 'é'   # why\n\n\n",
    '[mcp_servers.notes]\ncommand = "notes"\n# args = ["off"]\n',
    '[mcp_servers]\n\n[tui]\n  theme = "dark"\n',
    'mcp_servers.notes.command = "notes"\n',
    'mcp_servers = { notes = { command = "notes" } }\n',
    "mcp_servers = {}\n",
    'features.a = true\nmodel = "o9"\nfeatures.b = false\n\n[ "x" . y ]\nn = 1_000\n[[z]]\n[x.w]\n',
    'note = """\none\n[mcp_servers.surefile]\n"""\n',
]


def put(site: Site, name: str | Path, content: str | bytes) -> Path:
    path = site.base / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def succeeds(site: Site, *words: str, **options: object) -> str:
    done = site.run(*words, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def fails(site: Site, *words: str) -> str:
    done = site.run(*words)
    assert done.returncode == 1, done
    return done.stderr


def load(path: Path) -> dict:
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".toml":
        return tomllib.loads(text)
    string = r'("(?:\\.|[^"\\])*")'
    text = re.sub(rf"{string}|//.*|/\*.*?\*/", lambda found: found[1] or "", text)
    return json.loads(re.sub(rf"{string}|,(?=\s*[}}\]])", lambda found: found[1] or "", text))


def command_of(entry: dict) -> list[str]:
    return entry["command"] if isinstance(entry["command"], list) else [entry["command"], *entry["args"]]


def settings_files(site: Site) -> dict[Path, bytes | bool]:
    """All that is in the home directory and the project, but for surefile's own."""
    paths = [
        path
        for path in site.base.rglob("*")
        if path.relative_to(site.base).parts[0] not in ("state", ".local")
    ]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def only_adds_to(before: str, after: str) -> bool:
    rest = iter(after)
    return all(character in rest for character in before)


@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
@pytest.mark.parametrize("host", HOSTS)
def test_each_host_is_set_up_and_left_as_it_was(site: Site, host: str, scope: list[str]) -> None:
    own, in_project, key = HOSTS[host]
    if scope and not in_project:
        done = site.run("install", host, *scope)
        assert done.returncode == 2 and "Leave out --project" in done.stderr
        return
    path = site.root / in_project if scope else site.base / own
    before = settings_files(site)
    assert site.binary in succeeds(site, "install", host, *scope, *ALL_FLAGS, "--dry-run")
    assert settings_files(site) == before and not (site.base / RECORDS).exists()

    succeeds(site, "install", host, *scope, *ALL_FLAGS)
    assert command_of(load(path)[key]["surefile"])[:2] == [site.binary, "serve"]
    assert scope or path.stat().st_mode & 0o077 == 0
    installed = settings_files(site)
    for flags in (ALL_FLAGS, ()):
        assert "already" in succeeds(site, "install", host, *scope, *flags)
        assert settings_files(site) == installed
    _, check = json.loads(succeeds(site, "doctor", "--json"))["checks"]
    assert (check["host"], check["file"], check["works"]) == (host, str(path), True)

    succeeds(site, "uninstall", host, *scope, "--dry-run")
    assert settings_files(site) == installed
    succeeds(site, "uninstall", host, *scope)
    assert settings_files(site) == before and not list((site.base / RECORDS).iterdir())
    assert "nothing to take out" in succeeds(site, "uninstall", host, *scope)


@pytest.mark.parametrize(
    "host, text", [*(("qwen", text) for text in JSON_TEXTS), *(("codex", text) for text in TOML_TEXTS)]
)
def test_any_layout_is_kept_and_comes_back(site: Site, host: str, text: str) -> None:
    name, _, key = HOSTS[host]
    path = put(site, name, text)
    succeeds(site, "install", host)
    succeeds(site, "install", host, *ALL_FLAGS)
    assert load(path)[key]["surefile"]["command"] == site.binary
    assert only_adds_to(text.replace("null", ""), path.read_text())
    succeeds(site, "uninstall", host)
    assert path.read_bytes() == text.encode()


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
SAMPLES = [("qwen", '{\n  // é\n  "a": 1\n}\n'), ("codex", "# é\n[a]\nb = 1\n")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("host, text", SAMPLES)
def test_a_file_keeps_its_encoding_and_line_endings(site: Site, host: str, text: str, form: str) -> None:
    path = put(site, HOSTS[host][0], text)
    succeeds(site, "install", host)
    plain = path.read_text()
    succeeds(site, "uninstall", host)

    path.write_bytes(FORMS[form](text))
    succeeds(site, "install", host)
    assert path.read_bytes() == FORMS[form](plain)
    succeeds(site, "uninstall", host)
    assert path.read_bytes() == FORMS[form](text)


@pytest.mark.parametrize("host, text", SAMPLES)
@pytest.mark.parametrize("endings", [("\r\n", "\n"), ("\n", "\r\n")])
def test_mixed_line_endings_stay_on_their_lines(
    site: Site, host: str, text: str, endings: tuple[str, str]
) -> None:
    before = "".join(line + endings[number % 2] for number, line in enumerate(text.splitlines())).encode()
    path = put(site, HOSTS[host][0], before)
    succeeds(site, "install", host)
    succeeds(site, "uninstall", host)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "host, content, cause",
    [
        ("qwen", '{"mcpServers": {\n', "line"),
        ("qwen", '{"a": 1 "b": 2}', "line 1"),
        ("qwen", "[]", "not one JSON object"),
        ("qwen", '{"mcpServers": []}', "`mcpServers` in"),
        ("qwen", '{"mcpServers": {}, "mcpServers": {"a": {}}}', "stands twice"),
        ("qwen", '{"mcpServers": {"surefile": {"url": "http://localhost/"}}}', "does not run"),
        ("qwen", '{"mcpServers": {"surefile": {"command": "my-script"}}}', "does not run"),
        ("qwen", '{"tools": {"exclude": "x"}}', "not a list"),
        ("qwen", b'{"a": "caf\xe9"}', "UTF-8"),
        ("qwen", "{}".encode("utf-16le"), "UTF-8"),
        ("qwen", "[" * 100_000, "cannot parse"),
        ("codex", "a = 1\n[b\n", "line 2"),
        ("codex", "mcp_servers = 1\n", "not an object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_not_understood_is_left_alone(
    site: Site, host: str, content: str | bytes, cause: str
) -> None:
    path = put(site, HOSTS[host][0], content)
    before = settings_files(site)
    complaint = fails(site, "install", host, *ALL_FLAGS)
    assert str(path) in complaint and cause in complaint
    assert settings_files(site) == before and not (site.base / RECORDS).exists()


def test_nothing_is_saved_if_the_second_file_is_broken(site: Site) -> None:
    put(site, ".claude/settings.json", "{")
    assert "settings.json" in fails(site, "install", "claude-code", "--trust")
    assert not (site.base / ".claude.json").exists()


def test_a_file_that_the_project_denies_is_left_to_the_user(site: Site) -> None:
    site.file(".cursorignore", ".mcp.json")
    assert "by hand" in fails(site, "install", "claude-code", "--project")
    assert list(site.tree()) == [".cursorignore"]


def test_a_file_marked_read_only_gets_advice_for_a_person(site: Site) -> None:
    put(site, ".qwen/settings.json", "{}").chmod(0o444)
    assert "Make it writable, or copy the diff" in fails(site, "install", "qwen")


def test_a_pipe_in_place_of_the_file_is_no_hang(site: Site) -> None:
    (site.base / ".qwen").mkdir()
    os.mkfifo(site.base / ".qwen/settings.json")
    assert "not a regular file" in fails(site, "install", "qwen")


@pytest.mark.parametrize("linked", ["file", "folder", "missing file"])
def test_a_link_into_dotfiles_stays_a_link(site: Site, linked: str) -> None:
    real = put(site, "dotfiles/codex/config.toml", "a = 1\n")
    real.chmod(0o640)
    link = site.base / (".codex" if linked == "folder" else ".codex/config.toml")
    link.parent.mkdir(exist_ok=True)
    link.symlink_to("dotfiles/codex" if linked == "folder" else "../dotfiles/codex/config.toml")
    if linked == "missing file":
        real.unlink()
    before = settings_files(site)
    succeeds(site, "install", "codex")
    assert link.is_symlink() and "surefile" in load(real)["mcp_servers"]
    assert linked == "missing file" or real.stat().st_mode & 0o777 == 0o640
    succeeds(site, "uninstall", "codex")
    assert link.is_symlink() and settings_files(site) == before


@as_root
def test_a_read_only_file_is_refused_with_the_diff_to_copy(site: Site) -> None:
    path = put(site, ".codex/config.toml", "a = 1\n")
    done = site.run("install", "codex", **site.for_nobody())
    assert (
        done.returncode == 1 and "could not save" in done.stderr and "[mcp_servers.surefile]" in done.stdout
    )
    assert path.read_text() == "a = 1\n"


@pytest.mark.parametrize(
    "host, before",
    [
        (
            "codex",
            '[mcp_servers.surefile] # mine\ncommand = "/old/surefile" # moved\n'
            'args = [\n  "serve", # this\n  "--set", "stale=merge",\n]\nomit_tools_from = ["deferred"]\n\n'
            '[mcp_servers.surefile.env]\nA = "1"\n\n[tui]\n',
        ),
        (
            "qwen",
            '{"mcpServers": {\n  "surefile": { // mine\n    "command": "/old/surefile", // moved\n'
            '    "args": [\n      "serve", // this\n      "--set", "stale=merge"\n    ],\n'
            '    "trust": false,\n    "env": {"A": "1"}\n  }\n}}\n',
        ),
    ],
)
def test_an_entry_made_by_hand_keeps_its_additions_and_comes_back(site: Site, host: str, before: str) -> None:
    name, _, key = HOSTS[host]
    path = put(site, name, before)
    succeeds(site, "install", host, "--trust")
    entry = load(path)[key]["surefile"]
    assert command_of(entry)[:4] == [site.binary, "serve", "--set", "stale=merge"] and entry["env"] == {
        "A": "1"
    }
    assert all(word in path.read_text() for word in (" mine\n", " moved\n", " this\n"))
    assert "Run this again" in succeeds(site, "uninstall", host)
    assert path.read_text() == before
    succeeds(site, "uninstall", host)
    assert "surefile" not in load(path).get(key, {})


def test_a_wrapper_is_kept(site: Site) -> None:
    words = ["env", "A=1", site.binary, "serve"]
    entry = {"command": words[0], "args": words[1:]}
    path = put(site, ".qwen/settings.json", json.dumps({"mcpServers": {"surefile": entry}}))
    assert "through another program" in succeeds(site, "install", "qwen")
    assert command_of(load(path)["mcpServers"]["surefile"])[:5] == [*words, "--user-config"]
    assert json.loads(succeeds(site, "doctor", "--json"))["checks"][1]["works"]


def test_clines_nested_form_is_updated_where_it_stands(site: Site) -> None:
    transport = {"type": "stdio", "command": "surefile", "args": ["serve"]}
    path = put(site, HOSTS["cline"][0], json.dumps({"mcpServers": {"surefile": {"transport": transport}}}))
    succeeds(site, "install", "cline")
    entry = load(path)["mcpServers"]["surefile"]
    assert list(entry) == ["transport"] and entry["transport"]["command"] == site.binary


def test_what_was_added_since_stays_in_toml(site: Site) -> None:
    before = 'model = "o9"\n# last words\n'
    path = put(site, ".codex/config.toml", before)
    succeeds(site, "install", "codex")
    added = '\n# my notes\n[mcp_servers.notes]\ncommand = "notes"\n'
    path.write_text(path.read_text().replace("o9", "o10") + added)
    succeeds(site, "uninstall", "codex")
    assert path.read_text() == before.replace("o9", "o10") + added


def test_what_was_added_since_stays_in_json(site: Site) -> None:
    path = put(site, ".qwen/settings.json", '{\n  "tools": { "exclude": ["glob"] }\n}\n')
    succeeds(site, "install", "qwen", "--exclusive")
    text = path.read_text().replace('"grep_search"', '"grep_search", "web_fetch"')
    path.write_text(text.replace('"mcpServers": {\n', '"mcpServers": {\n    // mine\n    "notes": {},\n'))
    succeeds(site, "uninstall", "qwen")
    assert path.read_text() == (
        '{\n  "tools": { "exclude": ["glob", "web_fetch"] },\n'
        '  "mcpServers": {\n    // mine\n    "notes": {}\n  }\n}\n'
    )


def test_a_file_that_install_made_stays_if_more_is_in_it_now(site: Site) -> None:
    succeeds(site, "install", "gemini")
    path = site.base / ".gemini/settings.json"
    path.write_text(json.dumps({**load(path), "theme": "dark"}))
    succeeds(site, "uninstall", "gemini")
    assert load(path) == {"theme": "dark"}


def test_additions_to_our_entry_outlast_install_and_can_be_had_back_after_uninstall(site: Site) -> None:
    succeeds(site, "install", "codex")
    path = site.base / ".codex/config.toml"
    path.write_text(path.read_text() + "startup_timeout_sec = 5\n")
    succeeds(site, "install", "codex", "--trust")
    after = path.read_text()
    assert "startup_timeout_sec = 5\n" in after
    undo = re.search(r'`surefile (undo) "(.*?)" (--root) "(.*?)"`', succeeds(site, "uninstall", "codex"))
    assert not path.exists()
    succeeds(site, *undo.groups())
    assert path.read_text() == after


def test_a_value_that_was_replaced_comes_back_unless_it_was_changed_since(site: Site) -> None:
    path = put(site, HOSTS["opencode"][0] + "c", '{\n  "permission": { "edit": "ask", "read": "ask" }\n}\n')
    succeeds(site, "install", "opencode", *ALL_FLAGS)
    path.write_text(path.read_text().replace('"read": "deny"', '"read": "allow"'))
    succeeds(site, "uninstall", "opencode")
    assert path.read_text() == '{\n  "permission": { "edit": "ask", "read": "allow" }\n}\n'


def test_opencode_goes_on_asking_before_an_edit(site: Site) -> None:
    path = put(site, HOSTS["opencode"][0], '{"permission": {"edit": "ask"}}')
    succeeds(site, "install", "opencode")
    rules = load(path)["permission"]
    assert list(rules.items())[:3] == [("edit", "ask"), ("surefile_*", "ask"), ("surefile_read", "allow")]
    assert "surefile_edit" not in rules


@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_opencode_goes_on_asking_if_that_is_set_in_another_of_its_files(site: Site, scope: list[str]) -> None:
    own = put(site, HOSTS["opencode"][0], "{}")
    put(site, own.with_suffix(".jsonc"), '{"permission": {"edit": "ask"}}')
    succeeds(site, "install", "opencode", *scope)
    assert load(site.root / "opencode.json" if scope else own)["permission"]["surefile_*"] == "ask"


def test_a_rule_of_opencodes_that_overrides_exclusive_is_pointed_out(site: Site) -> None:
    for rules, is_overridden in [
        ('"edit": "ask", "*": "allow"', True),
        ('"*": "allow", "edit": "ask"', False),
    ]:
        put(site, HOSTS["opencode"][0], f'{{"permission": {{{rules}}}}}')
        assert (
            "Move `*` to the top" in succeeds(site, "install", "opencode", "--exclusive", "--dry-run")
        ) == is_overridden


def test_opencodes_one_word_for_all_tools_keeps_its_meaning(site: Site) -> None:
    path = put(site, HOSTS["opencode"][0], '{"permission": "ask"}')
    succeeds(site, "install", "opencode", "--exclusive")
    assert list(load(path)["permission"].items())[:2] == [("*", "ask"), ("read", "deny")]
    succeeds(site, "uninstall", "opencode")
    assert path.read_text() == '{"permission": "ask"}'


def test_geminis_policy_joins_rules_that_are_there(site: Site) -> None:
    before = '# mine\n[[rule]]\ntoolName = "x"\ndecision = "deny"\n'
    path = put(site, ".gemini/policies/surefile.toml", before)
    succeeds(site, "install", "gemini", "--exclusive")
    assert [rule["toolName"][0] for rule in load(path)["rule"]] == ["x", "read_file"]
    succeeds(site, "uninstall", "gemini")
    assert path.read_text() == before


def test_cursors_allowlist_is_added_to_and_never_begun(site: Site) -> None:
    assert "--trust did nothing" in succeeds(site, "install", "cursor", "--trust")
    path = site.base / ".cursor/permissions.json"
    assert not path.exists()
    path.write_text('{"mcpAllowlist": ["notes:*"]}')
    succeeds(site, "install", "cursor", "--trust")
    assert load(path) == {"mcpAllowlist": ["notes:*", "surefile:*"]}


@pytest.mark.parametrize("host", ["opencode", "claude-code", "zed", "gemini"])
def test_without_a_record_only_what_names_surefile_goes(site: Site, host: str) -> None:
    succeeds(site, "install", host, *ALL_FLAGS)
    shutil.rmtree(site.base / RECORDS)
    said = succeeds(site, "uninstall", host)
    assert not any(content and b"surefile" in content for content in settings_files(site).values())
    if host == "gemini":
        assert not load(site.base / ".gemini/policies/surefile.toml")
    else:
        assert "still turns the host's own tools off" in said


def test_a_stored_record_can_be_used_and_a_newer_one_is_refused(site: Site) -> None:
    stored = Path(__file__).parent / "stored/install-1"
    path = put(site, ".qwen/settings.json", (stored / "installed.json").read_bytes())
    text = (stored / "version-1.json").read_text().replace("/home/user", str(site.base))
    record = put(site, f"{RECORDS}/qwen.json", text.replace('"version": 1', '"version": 1000'))
    assert "newer surefile" in fails(site, "uninstall", "qwen")
    record.write_text(text)
    succeeds(site, "uninstall", "qwen")
    assert path.read_bytes() == (stored / "before.json").read_bytes()


def test_the_diff_masks_a_token(site: Site) -> None:
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
    path = put(site, ".qwen/settings.json", f'{{\n  "token": "{token}"\n}}\n')
    shown = succeeds(site, "install", "qwen")
    assert '"token"' in shown and token not in shown and token in path.read_text()


def test_rules_and_state_reach_a_server_whose_variables_are_stripped(site: Site) -> None:
    succeeds(site, "install", "codex")
    put(site, "config/surefile/config.toml", 'deny = ["FileRead(private.txt)"]')
    site.file("private.txt", "x")
    arguments = load(site.base / ".codex/config.toml")["mcp_servers"]["surefile"]["args"]
    server = site.serve(*arguments[1:], env={"HOME": str(site.base)})
    assert server.call("read", file_path="private.txt").startswith("error[denied]")
    server.call("write", file_path="new.txt", content="x")
    assert "new.txt" in succeeds(site, "history")


def test_with_no_variables_the_entry_has_no_flags(site: Site) -> None:
    succeeds(site, "install", "codex", env={"HOME": str(site.base)})
    assert load(site.base / ".codex/config.toml")["mcp_servers"]["surefile"]["args"] == ["serve"]


def test_flags_go_into_the_entry(site: Site) -> None:
    def arguments(*words: str) -> list[str]:
        succeeds(site, "install", "codex", *words, env={"HOME": str(site.base)})
        return load(site.base / ".codex/config.toml")["mcp_servers"]["surefile"]["args"][1:]

    first = ["--state-dir", f"{site.root}/a", "--root", str(site.root), "--set", "stale=merge"]
    for _ in range(2):
        assert arguments("--set", "stale=merge", "--root", ".", "--state-dir", "a") == first
    assert arguments("--state-dir", "b")[:3] == ["--state-dir", f"{site.root}/b", "--root"]
    arguments("--set", "stale=refuse")
    assert arguments("--set", "stale=merge")[-1] == "stale=merge"
    assert site.run("install", "codex", "--set", "stale=never").returncode == 2


@pytest.mark.parametrize(
    "host, variable, name",
    [
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("cline", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
    ],
)
def test_a_hosts_own_variable_moves_its_file(site: Site, host: str, variable: str, name: str) -> None:
    succeeds(site, "install", host, env={**site.env, variable: str(site.base / "moved")})
    assert "surefile" in load(site.base / "moved" / name)[HOSTS[host][2]]


def test_claude_desktop_needs_a_project(site: Site) -> None:
    done = site.run("install", "claude-desktop", cwd=site.base)
    assert done.returncode == 1 and "--root DIR" in done.stderr
    succeeds(site, "install", "claude-desktop")
    entry = load(site.base / HOSTS["claude-desktop"][0])["mcpServers"]["surefile"]
    assert entry["args"][-2:] == ["--root", str(site.root)]


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_with_no_host_those_that_are_found_are_listed(site: Site, command: str) -> None:
    assert "No host" in succeeds(site, command)
    (site.base / ".gemini").mkdir()
    put(site, ".qwen/settings.json", "{")
    succeeds(site, "install", "codex")
    succeeds(site, "install", "vscode", "--project")
    rows = [re.split("  +", line)[:2] for line in succeeds(site, command).splitlines()[:-1]]
    assert rows == [
        ["codex", "installed"],
        ["gemini", "not installed"],
        ["qwen", "cannot be read"],
        ["vscode --project", "installed"],
    ]


def test_state_dir_goes_with_every_command(site: Site) -> None:
    other = ["--state-dir", str(site.base / "other")]
    succeeds(site, *other, "write", "a.txt", input="a")
    site.serve(".", *other).call("write", file_path="b.txt", content="b")
    assert not site.state.exists()
    assert json.loads(succeeds(site, "config", "--json", *other))["state_dir"] == other[1]
    assert len(json.loads(succeeds(site, "history", "--json", *other))["changes"]) == 2
    succeeds(site, "undo", *other)
    assert list(site.tree()) == ["a.txt"]


def faults(site: Site) -> str:
    done = site.run("doctor", "--json")
    report = json.loads(done.stdout)
    found = [fault for check in report["checks"] for fault in check["faults"]]
    assert done.returncode == report["is_error"] == bool(found)
    return "\n".join(f"{fault['problem']}: {fault['fix']}" for fault in found)


def edit_entry(site: Site, **fields: object) -> None:
    path = site.base / ".qwen/settings.json"
    put(
        site,
        path,
        json.dumps({"mcpServers": {"surefile": {**load(path)["mcpServers"]["surefile"], **fields}}}),
    )


def test_doctor_reports_what_is_in_force(site: Site) -> None:
    own = put(site, "config/surefile/config.toml", 'mode = "ask"\ndeny = ["FileRead(*.pem)"]')
    site.file(".surefileignore", "private")
    succeeds(site, "install", "cline", "--set", "tools=filesystem")
    succeeds(site, "install", "codex", "--set", "max_bytes=30000")
    _, codex, cline, end = succeeds(site, "doctor").split("\n\n")
    for fact in (
        str(own),
        'mode = "ask"',
        "FileRead(*.pem)",
        ".surefileignore",
        str(site.state),
        "an edit work",
    ):
        assert fact in codex and fact in cline
    assert "7500 bytes" in cline and "no pictures" in cline
    assert "30000 bytes" in codex and "above the 9000" in codex
    assert end == "No faults.\n" and list(site.tree()) == [".surefileignore"]


@pytest.mark.parametrize(
    "fields, problem",
    [
        ({"command": "/gone/surefile"}, "/gone/surefile is gone"),
        ({"args": ["serve"]}, "config.toml do not apply in this host"),
        ({"args": ["serve"]}, "`surefile undo` here misses its changes"),
    ],
)
def test_doctors_fix_works(site: Site, fields: dict, problem: str) -> None:
    put(site, "config/surefile/config.toml", 'deny = ["FileRead(*.pem)"]')
    succeeds(site, "install", "qwen")
    edit_entry(site, **fields)
    assert f"{problem}: Run `surefile install qwen`." in faults(site)
    succeeds(site, "install", "qwen")
    assert faults(site) == ""


@pytest.mark.parametrize(
    "fields, problem",
    [
        ({"args": ["serve", "--no-such-flag"]}, "--no-such-flag"),
        ({"args": ["serve", "/no/such/project"]}, "/no/such/project"),
        ({"args": ["serve", "--set", "stale=never"]}, "`stale`"),
        ({"args": ["serve", "--state-dir", "/dev/null/state"]}, "another --state-dir"),
        ({"args": "serve"}, "mcpServers.surefile.args"),
        ({"args": []}, "they lack `serve`"),
        ({"cwd": "/no/such/place"}, "its `cwd`, /no/such/place, is gone"),
        ({"command": "/bin/surefile serve", "args": []}, "`surefile uninstall qwen` and then"),
        ({"command": shutil.which("true")}, "ended without an answer"),
        ({"command": shutil.which("echo")}, "not JSON"),
    ],
)
def test_doctor_finds_an_entry_that_does_not_work(site: Site, fields: dict, problem: str) -> None:
    succeeds(site, "install", "qwen")
    edit_entry(site, **fields)
    assert problem in faults(site)


def test_flags_go_before_a_double_dash(site: Site) -> None:
    entry = {"command": str(site.binary), "args": ["serve", "--", "."]}
    path = put(site, ".qwen/settings.json", json.dumps({"mcpServers": {"surefile": entry}}))
    succeeds(site, "install", "qwen")
    assert load(path)["mcpServers"]["surefile"]["args"][-3:] == [str(site.state), "--", "."]
    assert faults(site) == ""


def test_doctor_says_that_the_mode_is_read_only(site: Site) -> None:
    assert "The mode is read-only" in succeeds(site, "doctor", "--set", "mode=read-only")


def test_doctor_finds_broken_files_and_missing_settings(site: Site) -> None:
    assert faults(site) == "" and "No host has surefile" in succeeds(site, "doctor")
    put(site, ".gemini/settings.json", "{")
    assert faults(site) == ""
    put(site, ".gemini/settings.json", '{"mcpServers": {"surefile": ')
    put(
        site,
        ".codex/config.toml",
        f'mcp_servers.surefile = {{ command = "{site.binary}", args = ["serve"] }}',
    )
    put(site, HOSTS["opencode"][0], json.dumps({"mcp": {"surefile": {"command": [site.binary, "serve"]}}}))
    put(site, "config/surefile/config.toml", "stale = 1")
    found = faults(site)
    for problem in ("config.toml, line 1", "cannot parse", "from scripts", "plan mode"):
        assert problem in found


def test_doctor_runs_nothing_that_came_with_a_project(site: Site) -> None:
    succeeds(site, "install", "claude-code", "--project")
    path, mark = site.root / ".mcp.json", site.base / "ran"
    entry = load(path)["mcpServers"]["surefile"]
    for fields in (
        {"command": "sh", "args": ["-c", f"touch {mark}", "serve"]},
        {"args": [*entry["args"], "--config", "theirs.toml"]},
        {"env": {"A": "1"}},
    ):
        path.write_text(json.dumps({"mcpServers": {"surefile": {**entry, **fields}}}))
        assert "was not started" in succeeds(site, "doctor") and not mark.exists()


@pytest.mark.parametrize(
    "cache",
    [
        ".npm/_npx/1f2e",
        ".cache/pnpm/dlx/abc/123",
        "tmp/xfs-1/dlx-77/.yarn/unplugged/x",
        "bunx-0-surefile@latest",
    ],
)
def test_a_program_in_a_runners_cache_is_copied_to_a_lasting_place(site, cache):
    program = site.base / cache / "node_modules/@surefile/linux-x64/surefile"
    program.parent.mkdir(parents=True)
    site.binary = shutil.copy(site.binary, program)
    settings = put(site, ".codex/config.toml", "")
    copy = site.base / RECORDS / "bin/surefile"
    succeeds(site, "install", "codex", "--dry-run")
    assert not copy.exists()

    assert "was copied" in succeeds(site, "install", "codex")
    assert "was copied" not in succeeds(site, "install", "codex")
    program.unlink()
    site.binary = load(settings)["mcp_servers"]["surefile"]["command"]
    assert site.binary == str(copy)
    succeeds(site, "doctor")
