"""Office files beside markitdown and LibreOffice, and a compressed log beside zgrep.

With `DOCUMENTS=FOLDER`, words and tokens are also counted for the documents in that folder.
"""

import datetime
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import docx
import openpyxl
import pptx
import search
from measure import Row, compare
from servers import CHECKOUT, PEERS, Bench, Surefile
from tokens import count

PYTHON = Path(os.environ.get("MARKITDOWN_PYTHON", PEERS / "markitdown/bin/python"))
# It converts each file that a line names. Staying alive keeps its imports out of the times.
CONVERTER = """
import json, sys
from markitdown import MarkItDown
converter = MarkItDown()
for line in sys.stdin:
    print(json.dumps(converter.convert(line.rstrip("\\n")).markdown), flush=True)
"""
# What LibreOffice can draw, and what markitdown can read.
DRAWN = {".docx", ".odt", ".rtf", ".xlsx", ".xls", ".ods", ".pptx", ".odp"}
CONVERTED = {".docx", ".xlsx", ".xls", ".pptx", ".epub"}
# The sentences of a text that never changes.
PROSE = re.findall(
    r"\b[A-Za-z][A-Za-z ,]{40,120}\.", " ".join((CHECKOUT / "LICENSE-APACHE").read_text().split())
)


class Markitdown:
    def __init__(self, bench: Bench) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([PYTHON, "-c", CONVERTER], stdin=pipe, stdout=pipe, text=True)
        bench.cleanup.enter_context(self.process)

    def convert(self, path: Path) -> str:
        assert self.process.stdin and self.process.stdout
        print(path, file=self.process.stdin, flush=True)
        return str(json.loads(self.process.stdout.readline()))


def run(bench: Bench) -> Iterator[Row]:
    markitdown = Markitdown(bench)
    large = large_documents(bench)
    for name, path in large.items():
        yield from speed(bench, markitdown, name, path)
    yield from contents(bench, markitdown, large)
    yield from compressed_log(bench)


def large_documents(bench: Bench) -> dict[str, Path]:
    report(bench.root / "large.docx", 200)
    orders(bench.root / "large.xlsx", 100_000)
    return {"a 200-page docx": bench.root / "large.docx", "a 100,000-row xlsx": bench.root / "large.xlsx"}


def speed(bench: Bench, markitdown: Markitdown, name: str, path: Path) -> Iterator[Row]:
    command = search.surefile("read", {"file_path": str(path)})

    def first_read(_: int) -> None:
        subprocess.run(command, cwd=bench.root, env=bench.env(), capture_output=True, check=True)

    first = compare(
        f"First read of {name}", first_read, "markitdown", lambda _: markitdown.convert(path), 0.2, 3
    )
    yield first
    server = bench.surefile("dedup=off")
    server.read(path)
    # GNU time gives the larger of the command and its worker, so adding a server's peak covers both.
    ours = server.mebibytes() + peak(bench, command)
    yield Row(
        "Its peak memory", ours, "markitdown", peak(bench, [PYTHON, "-m", "markitdown", path]), 0.5, "MiB"
    )
    yield compare(
        "Its next page", lambda turn: server.read(path, offset=200 + turn), "the first", first_read, 0.25, 3
    )


def contents(bench: Bench, markitdown: Markitdown, large: dict[str, Path]) -> Iterator[Row]:
    small = bench.root / "small"
    small.mkdir()
    for make, name, kinds in [
        (report, "a.docx", "odt rtf"),
        (orders, "b.xlsx", "xls ods"),
        (talk, "c.pptx", "odp"),
    ]:
        make(small / name, 20)
        for kind in kinds.split():
            libreoffice(bench, [small / name], kind, small)
    sets = {"made": sorted(small.iterdir())}
    if folder := os.environ.get("DOCUMENTS"):
        sets["given"] = sorted(Path(shutil.copytree(folder, bench.root / "given")).iterdir())

    server = bench.surefile("dedup=off")
    for name, paths in sets.items():
        drawn = [path for path in paths if path.suffix in DRAWN]
        missing = total = 0
        for path in drawn:
            text = "".join(pages(server, path)).casefold()
            words = drawn_words(bench, path)
            missing += sum(word not in text for word in words)
            total += len(words)
        yield Row(
            f"Words missing from {len(drawn)} {name} files",
            missing,
            "all that LibreOffice draws",
            total,
            0.01,
            "",
        )

    groups = {name: [path] for name, path in large.items()}
    for name, paths in sets.items():
        converted = [path for path in paths if path.suffix in CONVERTED]
        groups[f"{len(converted)} {name} files"] = converted
    for name, paths in groups.items():
        ours = [page for path in paths for page in pages(server, path)]
        theirs = sum(count([markitdown.convert(path) for path in paths]))
        yield Row(f"Tokens for {name}", sum(count(ours)), "markitdown", theirs, 1.0, "")
        bare = [re.sub(r"(?m)^\d+\t", "", page) for page in ours]
        yield Row("The same without line numbers", sum(count(bare)), "markitdown", theirs, None, "")


def compressed_log(bench: Bench) -> Iterator[Row]:
    path, draw = bench.root / "app.log.gz", random.Random(1)
    with gzip.open(path, "wt", compresslevel=6) as log:
        size = 0
        while size < 200_000_000:
            size += log.write(
                f"2026-03-01T09:{size % 60:02} INFO request {draw.getrandbits(48):x} {draw.choice(PROSE)}\n"
            )
        log.write("the cause\n")
    command = search.surefile("grep", {"pattern": "the cause$", "path": str(path), "output_mode": "content"})

    def find(command: list[str]) -> None:
        if b"the cause" not in subprocess.check_output(command, cwd=bench.root, env=bench.env()):
            raise SystemExit(f"{command[0]} did not find the line")

    zgrep = ["zgrep", "-n", "the cause$", str(path)]
    yield compare(
        "`grep` in a 200 MB log as `.gz`", lambda _: find(command), "`zgrep`", lambda _: find(zgrep), 1.0, 5
    )
    yield Row("Its peak memory", peak(bench, command), "an allowance", 64, 1.0, "MiB")


def peak(bench: Bench, command: list[str] | list[str | Path]) -> float:
    timed = ["time", "--format=%M", *command]
    done = subprocess.run(timed, cwd=bench.root, env=bench.env(), capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def pages(server: Surefile, path: Path) -> Iterator[str]:
    """The replies that it takes to read all of a file."""
    window = {"offset": "1"}
    while window:
        yield (page := server.read(path, **window))
        notice = re.search(r"\n\[.*Next: (.*)\]$", page)
        window = dict(re.findall(r"(offset|column)=(\d+)", notice[1] if notice else ""))


def libreoffice(bench: Bench, paths: list[Path], kind: str, folder: Path) -> None:
    options = ["--headless", f"-env:UserInstallation={(bench.base / 'profile').as_uri()}"]
    subprocess.run(
        ["soffice", *options, "--convert-to", kind, "--outdir", folder, *paths],
        capture_output=True,
        check=True,
    )


def drawn_words(bench: Bench, path: Path) -> list[str]:
    """The words on the pages that LibreOffice prints. Each Chinese or Japanese character counts as one."""
    with tempfile.TemporaryDirectory() as folder:
        libreoffice(bench, [path], "pdf", Path(folder))
        text = subprocess.check_output(
            ["pdftotext", "-raw", Path(folder, path.stem + ".pdf"), "-"], text=True
        )
    return re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{2,}", text.casefold())


def report(path: Path, page_count: int) -> None:
    document, draw = docx.Document(), random.Random(1)
    document.sections[0].header.paragraphs[0].text = "Quarterly review"
    for page in range(page_count):
        document.add_heading(f"Section {page + 1}", 1).paragraph_format.page_break_before = True
        for _ in range(4):
            paragraph = document.add_paragraph()
            for sentence in draw.sample(PROSE, 5):
                paragraph.add_run(sentence + " ").bold = draw.random() < 0.05
        for sentence in draw.sample(PROSE, 3):
            document.add_paragraph(sentence, style="List Bullet")
        if page % 4 == 0:
            for row in document.add_table(4, 3).rows:
                for cell, text in zip(row.cells, [draw.choice(PROSE)[:20], "Berlin", str(page)], strict=True):
                    cell.text = text
    document.save(str(path))


def orders(path: Path, row_count: int) -> None:
    workbook, draw = openpyxl.Workbook(), random.Random(1)
    sheet = workbook.active
    sheet.append(["Order", "Date", "Customer", "City", "Product", "Quantity", "Price", "Total"])
    sheet.column_dimensions["B"].width = sheet.column_dimensions["C"].width = 20
    sheet.column_dimensions["E"].width = 20
    for number in range(row_count):
        day = datetime.date(2026, 1, 1) + datetime.timedelta(draw.randrange(365))
        customer = (
            f"{draw.choice(['Ann', 'Bob', 'Chen', 'Dara'])} {draw.choice(['Smith', 'Okafor', 'Rossi'])}"
        )
        city, product = (
            draw.choice(["Berlin", "Lagos", "Lima"]),
            draw.choice(["bolt", "hinge", "steel bracket"]),
        )
        quantity, price = draw.randrange(1, 50), draw.randrange(100, 9999) / 100
        sheet.append(
            [10_000 + number, day, customer, city, product, quantity, price, round(quantity * price, 2)]
        )
    workbook.save(path)


def talk(path: Path, slide_count: int) -> None:
    deck, draw = pptx.Presentation(), random.Random(1)
    for number in range(slide_count):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"Finding {number + 1}"
        slide.placeholders[1].text = "\n".join(draw.sample(PROSE, 3))
        slide.notes_slide.notes_text_frame.text = draw.choice(PROSE)
    deck.save(str(path))
