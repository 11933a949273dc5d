"""Answers a real question on a pseudo-terminal, and draws the screen as docs/prompt.png.

After `scripts/test`, with the DejaVu fonts installed: target/venv/bin/python scripts/draw_prompt.py
"""

import os
import pty
import re
import subprocess
import tempfile
import termios
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

PROJECT = Path(__file__).resolve().parents[1]
COLUMNS, WIDTH, HEIGHT, MARGIN = 84, 12, 26, 20
PAPER, INK = "#16181d", "#d8dbe2"
BEFORE = """use std::time::Duration;

pub fn connect(host: &str) -> Result<Client> {
    let timeout = Duration::from_secs(5);
    Client::builder().timeout(timeout).open(host)
}
"""
OLD = "from_secs(5);\n    Client::builder().timeout(timeout)"
NEW = "from_secs(30);\n    Client::builder().timeout(timeout).retries(3)"


def capture(base: Path) -> str:
    (base / "app").mkdir()
    (base / "app/client.rs").write_text(BEFORE)
    command = [str(PROJECT / "target/debug/surefile"), "--root", str(base / "app")]
    env = {"HOME": str(base)}
    subprocess.run([*command, "read", "client.rs"], env=env, stdout=subprocess.DEVNULL, check=True)
    leader, follower = pty.openpty()
    termios.tcsetwinsize(follower, (24, COLUMNS))
    with subprocess.Popen(
        [*command, "edit", "client.rs", "--old", OLD, "--new", NEW],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=follower,
    ):
        os.close(follower)
        screen = b""
        while not screen.endswith(b"no: "):
            screen += os.read(leader, 4096)
        os.write(leader, b"y\n")
    return screen.decode().replace(str(base), "")


def palette(number: int) -> tuple[int, ...]:
    """One of the 256 colours of a terminal, beyond the first 16."""
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    return tuple([0, 95, 135, 175, 215, 255][(number - 16) // step % 6] for step in (36, 6, 1))


def draw(screen: str) -> Image.Image:
    lines = screen.splitlines()
    picture = Image.new("RGB", (COLUMNS * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN), PAPER)
    pen = ImageDraw.Draw(picture)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 20) for weight in ("", "-Bold")]
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * HEIGHT
        ink: str | tuple[int, ...] = INK
        paper: str | tuple[int, ...] = PAPER
        is_bold = False
        for codes, letter in re.findall(r"\x1b\[([\d;]*)m|\x1b\[K|(.)", line):
            for code in re.findall(r"[34]8;5;\d+|\d+", codes):
                if code == "0":
                    ink, paper, is_bold = INK, PAPER, False
                elif code.startswith("38;"):
                    ink = palette(int(code[5:]))
                elif code.startswith("48;"):
                    paper = palette(int(code[5:]))
                is_bold |= code == "1"
            if letter:
                pen.rectangle((x, y, x + WIDTH, y + HEIGHT - 1), paper)
                pen.text((x, y), letter, ink, fonts[is_bold])
                x += WIDTH
    return picture


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw(capture(Path(folder).resolve())).save(PROJECT / "docs/prompt.png", optimize=True)
