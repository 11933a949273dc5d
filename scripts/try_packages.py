"""Installs each package in dist/ into an empty folder, with no Rust on the PATH, and uses it.

python scripts/try_packages.py [archive] [wheel] [npm] [npx] [mcpb] [vsix]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
DIST = CHECKOUT / "dist"
EXE, SCRIPTS = (".exe", "Scripts") if os.name == "nt" else ("", "bin")
PATH = [place for place in os.get_exec_path() if not shutil.which("cargo", path=place)]

NODE_USE = """
import { Workspace } from "surefile";
const tools = new Workspace(["."], { mode: "allow" }).tools();
await tools.read("a.txt");
await tools.edit("a.txt", "two", "2");
"""
PYTHON_USE = """
import surefile
tools = surefile.Workspace(["."], mode="allow").tools()
tools.read("a.txt")
tools.edit("a.txt", "two", "2")
"""


def archive(base: Path) -> None:
    shutil.unpack_archive(only("*.zip" if os.name == "nt" else "*.tar.gz"), base)
    try_command(base, base / f"surefile/bin/surefile{EXE}")


def wheel(base: Path) -> None:
    programs = base / "venv" / SCRIPTS
    run(base, sys.executable, "-m", "venv", "venv")
    run(base, programs / "python", "-m", "pip", "install", "--quiet", "--no-index", only("*.whl"))
    try_command(base, programs / "surefile")
    try_edit(base, programs / "python", "-c", PYTHON_USE)


def npm(base: Path) -> None:
    (base / "package.json").write_text("{}")
    # Offline, so that nothing but these two tarballs can be installed.
    run(base, "npm", "install", "--offline", "--no-audit", "--no-fund", *DIST.glob("*.tgz"))
    try_command(base, base / "node_modules/.bin/surefile")
    (base / "use.mjs").write_text(NODE_USE)
    try_edit(base, "node", "use.mjs")


def npx(base: Path) -> None:
    """A host's entry must outlast the cache that npx ran the program from."""
    packages = [f"--package={tarball}" for tarball in DIST.glob("*.tgz")]
    (base / "codex_home").mkdir()
    run(
        base,
        "npx",
        "--yes",
        "--offline",
        "--cache",
        base / "cache",
        *packages,
        "surefile",
        "install",
        "codex",
    )
    shutil.rmtree(base / "cache")
    entry = tomllib.loads((base / "codex_home/config.toml").read_text())["mcp_servers"]["surefile"]
    try_server(base, entry["command"], *entry["args"])


def mcpb(base: Path) -> None:
    """The official tool unpacks it, and the server starts as the manifest says."""
    tool = ["npm", "exec", "--no", "--prefix", CHECKOUT / "node", "--", "mcpb"]
    run(base, *tool, "unpack", only("*.mcpb"), base / "bundle")
    run(base, *tool, "validate", base / "bundle/manifest.json")
    command = json.loads((base / "bundle/manifest.json").read_text())["server"]["mcp_config"]
    words = [str(base) if word == "${user_config.folders}" else word for word in command["args"]]
    try_server(base, command["command"].replace("${__dirname}", str(base / "bundle")), *words)


def vsix(base: Path) -> None:
    with zipfile.ZipFile(only("*.vsix")) as package:
        member = package.getinfo(f"extension/bin/surefile{EXE}")
        program = Path(package.extract(member, base))
    if os.name != "nt":
        program.chmod(member.external_attr >> 16 & 0o777)
    try_server(base, program, "serve", base)


def try_command(base: Path, program: Path) -> None:
    run(base, sys.executable, CHECKOUT / "scripts/try_command.py", program)


def try_edit(base: Path, *command: str | Path, given: str = "") -> None:
    file = base / "a.txt"
    file.write_bytes(b"one\r\ntwo\r\n")
    run(base, *command, given=given)
    if file.read_bytes() != b"one\r\n2\r\n":
        raise SystemExit(f"{command[0]} left {file.read_bytes()!r}")


def try_server(base: Path, *command: str | Path) -> None:
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "try", "version": "1"},
    }
    edit = {"file_path": "a.txt", "old_string": "two", "new_string": "2"}
    requests = [
        ("initialize", hello),
        ("tools/call", {"name": "read", "arguments": {"file_path": "a.txt"}}),
        ("tools/call", {"name": "edit", "arguments": edit}),
    ]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
        for number, (method, params) in enumerate(requests)
    ]
    try_edit(base, *command, given="".join(lines))


def only(pattern: str) -> Path:
    found = list(DIST.glob(pattern))
    if len(found) != 1:
        raise SystemExit(
            f"dist/ must hold one {pattern}, and holds {len(found)}. Empty it, and run scripts/package."
        )
    return found[0]


def run(base: Path, program: str | Path, *words: str | Path, given: str = "") -> None:
    # None of the user's own settings may count, or be changed.
    places = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "CODEX_HOME", "SUREFILE_STATE_DIR"]
    env = {**os.environ, **{name: str(base / name.lower()) for name in places}, "PATH": os.pathsep.join(PATH)}
    command = [shutil.which(program) or program, *words]
    done = subprocess.run(command, cwd=base, env=env, input=given.encode(), capture_output=True)
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{(done.stdout + done.stderr).decode(errors='replace')}")


if __name__ == "__main__":
    for way in (archive, wheel, npm, npx, mcpb, vsix):
        if way.__name__ in (sys.argv[1:] or [way.__name__]):
            with tempfile.TemporaryDirectory() as directory:
                way(Path(directory).resolve())
            print(f"{way.__name__}: it works.")
