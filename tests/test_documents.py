"""Reading spreadsheets, OpenDocument, EPUB and RTF that openpyxl, python-docx and LibreOffice made."""

import datetime
import random
import re

import docx
import openpyxl
import pptx
import pytest
from conftest import memory_cap
from office_programs import convert, members, saved, shown_lines, zipped
from openpyxl.chart import BarChart, Reference, Series
from openpyxl.comments import Comment

KINDS = ["xlsx", "xls", "ods", "odt", "odp", "epub", "rtf"]


def costs():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Q1 costs"
    sheet.append(["Item", "Price", "Share", "Due", "Paid"])
    sheet.append(["bolts | nuts", 1234.5, 0.155, datetime.date(2026, 3, 1), True])
    sheet.append(["two\nlines", "=B2*2", 4006381333931, None, '=IF(E2,"yes","no")'])
    for cell, code in {"B2": "#,##0.00", "B3": "0", "C2": "0.0%", "D2": "dd.mm.yyyy"}.items():
        sheet[cell].number_format = code
    sheet["A2"].comment = Comment("Größe?", "Ann")
    sheet["Z9"] = "far"
    hidden = workbook.create_sheet("Old")
    hidden["A1"] = "='Q1 costs'!C2+SUM(B1:B2)"
    hidden["A1"].number_format = "0.00"
    hidden.sheet_state = "hidden"
    return workbook


def report():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Acme Ltd"
    document.add_heading("Plan", 1)
    paragraph = document.add_paragraph("Café ")
    paragraph.add_run("Zep").bold = True
    document.add_comment(paragraph.add_run("hyr да 道"), "Why?", author="Ann")
    for text in ["first", "second"]:
        document.add_paragraph(text, style="List Number")
    document.add_paragraph("dot", style="List Bullet")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["bolt", "4"], strict=True):
        cell.text = text
    return document


def talk():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Plan"
    slide.placeholders[1].text = "Zephyr"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    return deck


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One file of each kind, as LibreOffice saves it."""
    folder = tmp_path_factory.mktemp("made")
    sources = [
        ("xlsx", costs(), KINDS[:3]),
        ("docx", report(), ["odt", "epub", "rtf"]),
        ("pptx", talk(), ["odp"]),
    ]
    for extension, document, kinds in sources:
        document.save(folder / f"a.{extension}")
        for kind in kinds:
            convert([folder / f"a.{extension}"], kind, folder / "out")
    return {kind: (folder / f"out/a.{kind}").read_bytes() for kind in KINDS}


def read(site, content, name="a.xlsx", **options):
    site.file(name, content)
    return site.serve(".", **options).call("read", file_path=name)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_sheet_reads_alike_in_every_format(site, made, kind):
    # LibreOffice stores a truth value as a formula.
    lines = shown_lines(re.sub(r" \(=TRUE(\(\))?\)", "", read(site, made[kind], "no-extension")))
    assert lines[:6] == [
        "# Q1 costs",
        "row|A|B|C|D|E",
        "1|Item|Price|Share|Due|Paid",
        "2|bolts \\| nuts|1,234.50|15.5%|01.03.2026|TRUE",
        '3|two↵lines|2469 (=B2*2)|4006381333931||yes (=IF(E2,"yes","no"))',
        "9|…Z: far",
    ]
    assert re.fullmatch(r"\[comment on A2( by \w+)?\] Größe\?", lines[6])
    assert lines[7:] == ["# Old", "[hidden sheet]", "row|A", "1|0.16 (='Q1 costs'!C2+SUM(B1:B2))"]


def test_a_formula_without_a_result_is_not_shown_as_empty_or_zero(site):
    reply = read(site, saved(costs()))
    assert "|? (=B2*2)|" in reply and "out of date" in reply


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_an_empty_million_rows_cost_nothing(site, kind):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["AMJ1048576"] = "top", "bottom"
    workbook.save(site.base / "a.xlsx")
    convert([site.base / "a.xlsx"], kind, site.root)
    reply = site.serve(".", preexec_fn=memory_cap).call("read", file_path=f"a.{kind}")
    assert shown_lines(reply) == ["# Sheet", "row|A", "1|top", "1048576|…AMJ: bottom"]


def test_a_chart_is_named_by_its_titles_and_series(site):
    workbook, chart = openpyxl.Workbook(), BarChart()
    chart.title = "Sales"
    chart.append(Series(Reference(workbook.active, 1, 1, 1, 2), title="North"))
    workbook.active.add_chart(chart)
    assert shown_lines(read(site, saved(workbook))) == ["# Sheet", "[chart: Sales North]"]


def test_dates_follow_the_workbooks_epoch(site):
    workbook = openpyxl.Workbook()
    workbook.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    workbook.active.append([datetime.datetime(2026, 3, 1, 9, 30), datetime.date(2026, 3, 1)])
    workbook.active["B1"].number_format = "mm-dd-yy"
    assert shown_lines(read(site, saved(workbook)))[2] == "1|2026-03-01 9:30:00|2026-03-01"


@pytest.mark.parametrize("kind", ["odt", "rtf"])
def test_a_text_keeps_its_structure(site, made, kind):
    lines = shown_lines(read(site, made[kind], f"a.{kind}"))
    assert "[header] Acme Ltd" in lines
    lines.remove("[header] Acme Ltd")
    expected = ["# Plan", "Café Zephyr да 道", "[comment by Ann] Why?", "1. first", "2. second", "- dot"]
    assert lines == [*expected, "| bolt | 4 |"]


def test_slides_have_their_titles_and_notes(site, made):
    assert shown_lines(read(site, made["odp"], "a.odp")) == [
        "# Slide 1: Plan",
        "- Zephyr",
        "[notes] Speak slowly",
    ]


def test_grep_finds_a_word_in_every_kind(site, made):
    for kind in KINDS:
        site.file(f"a.{kind}", made[kind])
    reply = site.serve(".").call("grep", pattern="Zephyr|Größe", output_mode="content")
    assert all(f"a.{kind}:" in reply for kind in KINDS), reply


def test_the_next_page_needs_no_second_parse(site):
    workbook = openpyxl.Workbook()
    for number in range(3000):
        workbook.active.append([f"part {number}"])
    site.file("a.xlsx", saved(workbook))
    with (site.base / "log").open("w") as log:
        server = site.serve(".", env={**site.env, "SUREFILE_LOG": "debug"}, stderr=log)
        assert "Next: offset=" in server.call("read", file_path="a.xlsx")
        assert "3000|part 2999" in server.call("read", file_path="a.xlsx", offset=-5)
        assert "part 77" in server.call("grep", pattern="part 77$", output_mode="content")
        assert (site.base / "log").read_text().count("extracted a document") == 1
        workbook.active["A1"] = "changed"
        site.file("a.xlsx", saved(workbook))
        assert "1|changed" in server.call("read", file_path="a.xlsx")


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_file_is_corrupt_and_a_scrambled_one_ends_no_worker(site, made, kind):
    content, rng, server = made[kind], random.Random(kind), site.serve(".")

    def reply(content):
        site.file(f"a.{kind}", content)
        return server.call("read", file_path=f"a.{kind}")

    def scrambled(content):
        changed = bytearray(content)
        for _ in range(1 + len(changed) // 400):
            changed[rng.randrange(len(changed))] = rng.choice(b'<>"/ 019AZ\\{}\0\xff')
        return bytes(changed)

    for length in [40, len(content) // 3, len(content) // 2, len(content) * 3 // 4]:
        assert reply(content[:length]).startswith("error[corrupt]")
    for _ in range(25):
        if content.startswith(b"PK"):
            # Scrambling the ZIP itself would only test its checksums.
            parts = members(content)
            name = rng.choice([name for name in parts if name.endswith((".xml", ".rels", ".xhtml", ".opf"))])
            text = reply(zipped({**parts, name: scrambled(parts[name])}))
        else:
            text = reply(scrambled(content))
        assert "could not be decoded" not in text


def with_part(content, name, old, new):
    parts = members(content)
    assert re.search(old, parts[name], re.S)
    return zipped({**parts, name: re.sub(old, lambda _: new, parts[name], count=1, flags=re.S)})


def test_a_small_file_that_repeats_itself_past_the_limit_is_too_large(site, made):
    cell = (
        b'<table:table-cell table:number-columns-repeated="16000"><text:p>again</text:p></table:table-cell>'
    )
    rows = b'<table:table-row table:number-rows-repeated="1000000">%s</table:table-row>' % cell
    ods = with_part(made["ods"], "content.xml", rb"<table:table-row.*?</table:table-row>", rows)
    xlsx = with_part(made["xlsx"], "xl/sharedStrings.xml", rb"Item", b"x" * 4_000_000)
    rows = b"<sheetData>" + b'<row><c t="s"><v>0</v></c></row>' * 1000 + b"</sheetData>"
    xlsx = with_part(xlsx, "xl/worksheets/sheet1.xml", rb"<sheetData>.*</sheetData>", rows)
    for name, content in [("a.ods", ods), ("a.xlsx", xlsx)]:
        assert read(site, content, name, preexec_fn=memory_cap).startswith("error[too_large]")


def test_a_password_is_encrypted(site, made):
    entry = b"<manifest:file-entry><manifest:encryption-data/></manifest:file-entry></manifest:manifest>"
    odt = with_part(made["odt"], "META-INF/manifest.xml", b"</manifest:manifest>", entry)
    chapter = next(name for name in members(made["epub"]) if "section" in name and name.endswith("html"))
    listed = f'<encryption><CipherReference URI="{chapter}"/></encryption>'
    epub = zipped({**members(made["epub"]), "META-INF/encryption.xml": listed})
    # The record after the first one becomes the record that holds a password's data.
    start = made["xls"].index(b"\x09\x08\x10\x00\x00\x06\x05\x00") + 20
    xls = made["xls"][:start] + b"\x2f\x00" + made["xls"][start + 2 :]
    for name, content in [("a.odt", odt), ("a.epub", epub), ("a.xls", xls)]:
        assert read(site, content, name).startswith("error[encrypted]")
