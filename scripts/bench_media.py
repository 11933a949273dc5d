"""Times pictures and pages beside Pillow and pdftoppm, in turn within one run.

After `scripts/test` and `cargo build --release`: target/venv/bin/python scripts/bench_media.py
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageFilter
from reportlab.pdfgen.canvas import Canvas

BINARY = Path(__file__).resolve().parents[1] / "target/release/surefile"
LINE = "The quick brown fox jumps over the lazy dog, and then it does so once more for the benchmark."


def photo(path: Path) -> None:
    bands = [Image.effect_noise((1000, 750), 90).filter(ImageFilter.GaussianBlur(2)) for _ in range(3)]
    scene = Image.merge("RGB", bands).resize((4000, 3000), Image.Resampling.BICUBIC)
    Image.blend(scene, Image.effect_noise(scene.size, 40).convert("RGB"), 0.1).save(path, quality=90)


def paper(path: Path, pages: int) -> None:
    canvas = Canvas(str(path))
    for _ in range(pages):
        for row in range(55):
            canvas.drawString(40, 790 - 14 * row, f"{row} {LINE}")
        canvas.showPage()
    canvas.save()


def compare(what: str, ours: Callable[[], object], theirs: Callable[[], object], goal: float) -> bool:
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(15):
        for work, spent in zip((ours, theirs), times, strict=True):
            start = time.perf_counter()
            work()
            spent.append(1000 * (time.perf_counter() - start))
    first, second = map(statistics.median, times)
    print(f"{what:44} {first:6.1f} ms {second:6.1f} ms  ratio {first / second:4.2f}  goal {goal}")
    return first / second <= goal


def main(root: Path) -> bool:
    photo(root / "photo.jpg")
    paper(root / "10.pdf", 10)
    paper(root / "1000.pdf", 1000)
    command = [str(BINARY), "serve", str(root), "--set", "dedup=off"]
    env = {**os.environ, "SUREFILE_STATE_DIR": str(root / "state"), "XDG_CONFIG_HOME": str(root)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True
    ) as server:

        def request(method: str, **params: object) -> str:
            assert server.stdin and server.stdout
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return server.stdout.readline()

        def read(name: str) -> Callable[[], None]:
            def work() -> None:
                if '"mimeType"' not in request(
                    "tools/call", name="read", arguments={"file_path": name, "pages": "1"}
                ):
                    raise SystemExit(f"no picture came for {name}")

            return work

        def pillow() -> None:
            shrunk = Image.open(root / "photo.jpg").resize((1568, 1176), Image.Resampling.LANCZOS)
            shrunk.save(io.BytesIO(), "JPEG", quality=85)

        def pdftoppm() -> None:
            words = ["pdftoppm", "-l", "1", "-scale-to", "1568", str(root / "10.pdf")]
            subprocess.run(words, stdout=subprocess.DEVNULL, check=True)

        request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={},
            clientInfo={"name": "bench", "version": "1"},
        )
        results = [
            compare("A page, against pdftoppm", read("10.pdf"), pdftoppm, 1),
            compare("A 12-megapixel photo, against Pillow", read("photo.jpg"), pillow, 1),
            compare("Page 1 of 1,000, against page 1 of 10", read("1000.pdf"), read("10.pdf"), 2),
        ]
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(Path(folder)) else 1)
