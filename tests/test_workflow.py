"""What only a release uses could break unnoticed."""

import json
import re
import tomllib

from published import REPOSITORY


def scripts_in(name: str) -> set[str]:
    lines = [
        line for line in (REPOSITORY / name).read_text().splitlines() if not line.strip().startswith("#")
    ]
    return set(re.findall(r"\bscripts/[\w.-]+", "\n".join(lines)))


def test_ci_runs_every_script_of_the_release_workflow() -> None:
    released = scripts_in(".github/workflows/ci.yml")
    assert released and released <= scripts_in(".ci/run")


def test_every_manifest_has_the_same_version_and_name() -> None:
    version = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    names = ["node/package.json", "editors/vscode/package.json", "server.json"]
    npm, extension, server = (json.loads((REPOSITORY / name).read_text()) for name in names)
    [listed] = server["packages"]
    assert {it["version"] for it in (npm, extension, server, listed)} == {version}
    assert (server["name"], listed["identifier"]) == (npm["mcpName"], npm["name"])
