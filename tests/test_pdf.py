"""PDF, made by ReportLab."""

import io
import os
import re
import signal
from pathlib import Path

import pytest
import reportlab
from conftest import memory_cap
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

SMALL = (120, 90)


def pdf(*pages, size=SMALL, **options):
    """Each page is its one line of text, or a function that draws it."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=size, **options)
    for page in pages:
        canvas.drawString(10, 40, page) if isinstance(page, str) else page(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def lines_of(site, draw, size=(600, 800)):
    site.file("a.pdf", pdf(draw, size=size))
    return [line for line in site.serve(".").look("a.pdf", text_only=True)[0].splitlines()[1:] if line]


def has_ink(picture):
    return picture.convert("L").getextrema()[0] < 100


def test_chosen_pages_come_with_their_text_and_pictures(site):
    site.file("paper", pdf("Apricot", "Banana", "Cherry"))
    server = site.serve(".")
    text, pictures = server.look("paper", pages="3,1")
    assert text == "[Page 1 of 3, picture 1]\nApricot\n[Page 3 of 3, picture 2]\nCherry"
    assert [(picture.size, has_ink(picture)) for picture in pictures] == [((360, 270), True)] * 2
    assert server.look("paper", pages=2, text_only=True) == ("[Page 2 of 3]\nBanana", [])
    assert site.serve(".", "--set", "images=false").look("paper", offset=-1) == ("[Page 3 of 3]\nCherry", [])
    assert server.look("paper", limit=1)[0].endswith("Apricot\n[Next: pages=2-3]")
    for pages in ("4", "0", "two"):
        assert "has 3 pages" in server.look("paper", pages=pages)[0]
    assert server.call("write", file_path="paper", content="Apricot").startswith("error[binary]")


def test_grep_says_that_a_scanned_page_was_not_searched(site):
    site.file("a.pdf", pdf("Apricot", lambda canvas: canvas.rect(5, 5, 20, 20)))
    server = site.serve(".")
    remark = "Some pages of a.pdf are blank or scanned, and have no text to search."
    assert server.call("grep", pattern="Banana") == f"[No matches. {remark}]"
    assert server.call("grep", pattern="Apricot") == f"a.pdf\n[1 file. {remark}]"


def test_grep_searches_pages_and_names_the_files_that_it_cannot(site):
    site.file("a.pdf", pdf("Apricot", "Banana", "Ripe banana"))
    site.file("cut.pdf", pdf("Banana")[:300])
    site.file("locked.pdf", pdf("Banana", encrypt="password"))
    site.file("scan.pdf", pdf(lambda canvas: canvas.rect(5, 5, 20, 20)))
    server = site.serve(".")
    unsearched = "Could not search cut.pdf (corrupt), locked.pdf (encrypted), scan.pdf (no readable text)."
    assert server.call("grep", pattern="[Bb]anana", output_mode="content") == (
        "a.pdf:\n[Page 2 of 3]\n1\tBanana\n[Page 3 of 3]\n1\tRipe banana\n"
        f"[2 matching lines in 1 file. {unsearched}]"
    )
    second = server.call("grep", pattern="[Bb]anana", output_mode="content", offset=1)
    assert second.startswith("a.pdf:\n[Page 3 of 3]\n1\tRipe banana\n")
    for number in range(12):
        site.file(f"z{number}.pdf", pdf("Banana")[:300])
    assert server.call("grep", pattern="Cherry").endswith("(corrupt), and 5 more.]")


def test_grep_finds_no_part_of_a_secret_in_a_page(site):
    site.file("a.pdf", pdf("postgres://app:" + "Zk39fjq0Pw@db.internal/app", size=(600, 90)))
    server = site.serve(".")
    assert server.call("grep", pattern="Zk39") == "[No matches.]"
    assert "postgres://app:[secret:" in server.call("grep", pattern="postgres", output_mode="content")


@pytest.mark.parametrize("tokens, size", [(100, 300), (400, 40_000)])
def test_following_the_next_call_gives_every_word_within_the_budget(site, tokens, size):
    def page(number):
        return lambda canvas: [
            canvas.drawString(5, 5 + 13 * row, f"w{number}x{row} and so on") for row in range(30)
        ]

    site.file("a.pdf", pdf(*map(page, range(4)), size=(150, 400)))
    server = site.serve(".", "--set", f"max_tokens={tokens}", "--set", f"max_bytes={size}")
    arguments, words, drawn = {}, "", 0
    for _ in range(200):
        text, pictures = server.look("a.pdf", **arguments)
        assert (
            len(text.encode()) <= size
            and len(text) / 4 + sum(p.width * p.height for p in pictures) / 750 <= tokens
        )
        words += "".join(line for line in text.splitlines() if not line.startswith("["))
        drawn += len(pictures)
        if not (more := re.search(r"\[Next: pages=([\d-]+)(?:, column=(\d+))?\]", text)):
            break
        arguments = {"pages": more[1], "column": more[2]}
    assert words == "".join(
        f"w{number}x{row} and so on" for number in range(4) for row in reversed(range(30))
    )
    assert drawn == 4


@pytest.mark.parametrize("order", ["by column", "right first", "row by row"])
def test_columns_are_read_in_turn_however_they_were_drawn(site, order):
    cells = [(column, row) for column in range(3) for row in range(6)]
    keys = {
        "by column": lambda cell: cell,
        "right first": lambda cell: -cell[0],
        "row by row": lambda cell: cell[1],
    }

    def draw(canvas):
        canvas.drawString(150, 760, "A title that reaches across all three of the columns on this page")
        for column, row in sorted(cells, key=keys[order]):
            canvas.drawString(
                40 + 180 * column, 700 - 14 * row - 20 * (row > 2), f"column {column} has its line {row}"
            )
        canvas.drawString(150, 100, "A footer that reaches across all three of the columns as well")

    lines = lines_of(site, draw)
    assert lines[1:-1] == [f"column {column} has its line {row}" for column, row in cells]
    assert lines[0].startswith("A title") and lines[-1].startswith("A footer")


@pytest.mark.parametrize("by_column", [False, True])
def test_a_table_is_read_by_rows(site, by_column):
    rows = [["Name", "Count", "Price"], ["Pear", "3", "1.50"], ["Fig", "12", "0.25"], ["Plum", "7", "0.40"]]

    def draw(canvas):
        cells = [(x, y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
        for x, y, cell in sorted(cells) if by_column else cells:
            canvas.drawString(40 + 100 * x, 700 - 14 * y, cell)

    assert lines_of(site, draw) == ["  ".join(row) for row in rows]


def test_so_is_one_with_several_words_in_a_cell_and_an_exponent_stays_apart(site):
    def draw(canvas):
        for row in range(4):
            canvas.drawString(40, 700 - 22 * row, f"Retry on failure {row}")
            canvas.drawString(240, 700 - 22 * row, "Tries three more times")
        text = canvas.beginText(40, 300)
        text.textOut("10")
        text.setFont("Helvetica", 7)
        text.setRise(5)
        text.textOut("23")
        canvas.drawText(text)

    assert lines_of(site, draw) == [
        *(f"Retry on failure {row}  Tries three more times" for row in range(4)),
        "10^23",
    ]


@pytest.mark.parametrize("gap", [4, 7, 14])
@pytest.mark.parametrize("align", ["drawString", "drawRightString", "drawCentredString"])
def test_close_cells_do_not_read_as_one_value(site, align, gap):
    rows = [["120", "450", "300"], ["75", "1 000", "20"], ["5", "310", "999"]]

    def draw(canvas):
        for y, row in enumerate(rows):
            for x, cell in zip((100, 130 + gap, 160 + 2 * gap), row, strict=True):
                getattr(canvas, align)(x, 700 - 14 * y, cell)

    assert lines_of(site, draw) == ["  ".join(row) for row in rows]


def test_a_ruling_line_parts_cells_and_a_wide_space_does_not(site):
    prose = ["justified lines have wide spaces", "between all of their words, too", "which are all the same"]

    def draw(canvas):
        canvas.drawRightString(98, 700, "New York")
        canvas.line(100, 695, 100, 712)
        canvas.drawString(102, 700, "Los Angeles")
        for y, line in enumerate(prose):
            canvas.drawString(40, 600 - 14 * y, line, wordSpace=7)

    assert lines_of(site, draw) == ["New York  Los Angeles", *prose]


def test_a_listing_with_a_gutter_is_not_two_columns(site):
    listing = [f"let value{n} = it    # and what it is for" for n in range(4)]

    def draw(canvas):
        canvas.setFont("Courier", 10)
        for y, line in enumerate(listing):
            canvas.drawString(40, 700 - 12 * y, line)

    assert lines_of(site, draw) == [line.replace("    ", "  ") for line in listing]


def test_a_pages_text_cannot_pass_for_a_heading(site):
    site.file("a.pdf", pdf("[Page 2 of 2]", "warning: stop"))
    lines = site.serve(".").look("a.pdf", text_only=True)[0].split("\n")
    assert lines[1::2] == ["\\[Page 2 of 2]", "\\warning: stop"] and "looks like a heading" in lines[0]


def test_a_listing_keeps_its_indentation(site):
    listing = ["for line in lines:", "    if line:", "        take(line)", "done()"]

    def draw(canvas):
        canvas.setFont("Courier", 10)
        for y, line in enumerate(listing):
            canvas.drawString(40, 700 - 12 * y, line)

    assert lines_of(site, draw) == listing


def read_with_font(site, font, drawing):
    """Reads a page that draws with the font /F. Object 5 is a Type 3 glyph, and 6 a font's file."""

    def stream(data):
        return b"<< /Length %d >>\nstream\n%s\nendstream" % (len(data), data)

    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 600] /Contents 4 0 R"
        b" /Resources << /Font << /F << /Type /Font %s >> >> >> >>" % font.encode(),
        stream(f"BT 72 400 Td {drawing} ET".encode()),
        stream(b"50 0 0 0 40 70 d1 0 0 40 70 re f"),
        stream((Path(reportlab.__file__).parent / "fonts/Vera.ttf").read_bytes()),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 7\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    site.file(
        "a.pdf", body + table + b"trailer\n<< /Size 7 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % len(body)
    )
    return site.serve(".").look("a.pdf", text_only=True)[0].split("\n")


def bitmap_font(codes, unit=0.01):
    """As TeX's are, with the ligature fi at 12."""
    widths = " ".join(str({12: 56, ord("f"): 31, ord("i"): 28}.get(code, 50)) for code in range(128))
    return (
        f"/Subtype /Type3 /FontBBox [0 0 50 70] /FontMatrix [{unit} 0 0 {unit} 0 0]"
        " /FirstChar 0 /LastChar 127"
        f" /Widths [{widths}] /Encoding << /Differences [{' '.join(f'{code} /a{code}' for code in codes)}] >>"
        f" /CharProcs << {' '.join(f'/a{code} 5 0 R' for code in codes)} >>"
    )


@pytest.mark.parametrize("unit, size", [(0.01, 10), (1, 0.1)], ids=["pdfTeX", "Ghostscript"])
def test_a_bitmap_font_keeps_its_text(site, unit, size):
    font, kern = bitmap_font([12, *range(97, 124)], unit), 1000 * unit
    heading, line = read_with_font(
        site, font, f"/F {size} Tf [(\\014v) {3 * kern} (e) {-33 * kern} (a{{z)] TJ"
    )
    assert line == "five a–z" and "guessed" in heading


def test_codes_that_say_nothing_are_not_made_into_text(site):
    assert read_with_font(site, bitmap_font(range(1, 70)), "/F 10 Tf (ABC) Tj") == [
        "[Page 1 of 1. Some text could not be extracted, and is only in the picture.]"
    ]
    heading, line = read_with_font(site, bitmap_font([0, 53, 120]), "/F 10 Tf (x\\0005) Tj")
    assert line == "x\ufffd5" and "could not be extracted" in heading


@pytest.mark.parametrize(
    "ordering, encoding, codes, words",
    [
        ("Japan1", "Identity-H", "0cd40e8a07a0", "日本語"),
        ("Japan1", "90ms-RKSJ-H", "日本語".encode("cp932").hex(), "日本語"),
        ("GB1", "UniGB-UCS2-H", "中文".encode("utf-16-be").hex(), "中文"),
    ],
)
def test_an_embedded_cjk_font_needs_no_map_to_unicode(site, ordering, encoding, codes, words):
    font = (
        f"/Subtype /Type0 /BaseFont /ABCDEF+Mincho /Encoding /{encoding} /DescendantFonts [<< /Type /Font"
        f" /Subtype /CIDFontType2 /CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) /Supplement 2 >>"
        " /FontDescriptor << /Flags 4 /FontFile2 6 0 R >> >>]"
    )
    assert read_with_font(site, font, f"/F 12 Tf <{codes}> Tj") == ["[Page 1 of 1]", words]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_rotated_page(site, angle):
    def draw(canvas):
        canvas.setPageRotation(angle)
        canvas.drawString(10, 60, "first line")
        canvas.drawString(10, 46, "second")

    site.file("a.pdf", pdf(draw))
    text, [picture] = site.serve(".").look("a.pdf")
    assert text.endswith("\nfirst line\nsecond") and has_ink(picture)


def test_a_scan_says_that_it_has_no_text_unless_it_has_a_hidden_layer(site):
    def scan(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (40, 30), 50)), 0, 0, *SMALL)

    def recognised(canvas):
        scan(canvas)
        canvas.drawString(10, 40, "hidden words", mode=3)

    site.file("a.pdf", pdf(scan, recognised))
    text, pictures = site.serve(".").look("a.pdf")
    assert "picture 1. It has no text" in text and text.endswith("picture 2]\nhidden words")
    assert all(map(has_ink, pictures))


def test_form_fields_and_comments_are_text_too(site):
    def draw(canvas):
        canvas.acroForm.textfield(name="city", value="Lyon", x=10, y=10)
        canvas.textAnnotation("Prüfen – bitte", Rect=(0, 0, 9, 9))

    assert lines_of(site, draw)[-2:] == ["[Form field city: Lyon]", "[Comment: Prüfen – bitte]"]


@pytest.mark.parametrize(
    "font, words",
    [("STSong-Light", "中文文本"), ("HeiseiMin-W3", "日本語です"), ("HYSMyeongJo-Medium", "한국어")],
)
def test_cjk_text_whose_font_is_not_embedded(site, font, words):
    pdfmetrics.registerFont(UnicodeCIDFont(font))
    site.file("a.pdf", pdf(lambda canvas: (canvas.setFont(font, 16), canvas.drawString(10, 40, words))))
    no_fonts = site.file("fonts.conf", f"<fontconfig><dir>{site.root}</dir></fontconfig>")
    text, _ = site.serve(".", env={**site.env, "FONTCONFIG_FILE": str(no_fonts)}).look("a.pdf")
    assert text.endswith(f"no CJK font is installed.]\n{words}")

    if not any(Path("/usr/share/fonts").rglob("NotoSansCJK*")):
        pytest.skip("the other half needs the font Noto Sans CJK")
    text, [picture] = site.serve(".").look("a.pdf")
    assert text == f"[Page 1 of 1, picture 1]\n{words}" and has_ink(picture)


def test_damage_is_told_from_a_password(site):
    server, whole = site.serve(".", preexec_fn=memory_cap), pdf("Apricot", "Banana")
    for data, start in [
        (pdf("Apricot", encrypt="secret"), "error[encrypted]"),
        (pdf("Apricot", encrypt=StandardEncryption("", "owner", canCopy=0)), "[Page 1 of 1]\nApricot"),
        (b"Content-Type: application/pdf\r\n\r\n" + whole, "[Page 1 of 2]\nApricot"),
        (whole[: len(whole) * 2 // 3], "error[corrupt]"),
        (b"%PDF-1.7\nnothing\n%%EOF\n", "error[corrupt]"),
        (b"not found\n", "1\tnot found"),
    ]:
        site.file("a.pdf", data)
        assert server.look("a.pdf", text_only=True)[0].startswith(start)


@pytest.mark.parametrize("size", [(1e9, 1e9), (1e7, 1), (0.01, 0.01)])
def test_a_page_of_absurd_size(site, size):
    site.file("a.pdf", pdf("Poster", size=size))
    text, pictures = site.serve(".", preexec_fn=memory_cap).look("a.pdf")
    assert text.startswith("[Page 1 of 1") and len(pictures) == 1


def stalled_renderer(server):
    """Starts a long read, and stops its child process, which it returns."""
    request = server.send(server.tool_call("read", {"progressToken": 1}, file_path="a.pdf"))
    assert server.receive()["method"] == "notifications/progress"
    [child] = [
        pid
        for task in Path(f"/proc/{server.process.pid}/task").iterdir()
        for pid in (task / "children").read_text().split()
    ]
    os.kill(int(child), signal.SIGSTOP)
    return request, int(child)


def answer(server):
    while "method" in (message := server.receive()):
        pass
    return message["result"]["content"][0]["text"]


def test_long_work_reports_progress_and_neither_a_crash_nor_a_cancel_ends_the_server(site):
    def heavy(canvas):
        canvas.beginForm("0")
        canvas.circle(60, 45, 40)
        canvas.endForm()
        for depth in range(1, 10):
            canvas.beginForm(str(depth))
            for _ in range(10):
                canvas.doForm(str(depth - 1))
            canvas.endForm()
        canvas.doForm("9")

    site.file("a.pdf", pdf(heavy, "Banana"))
    server = site.serve(".")
    os.kill(stalled_renderer(server)[1], signal.SIGKILL)
    assert re.match(r"error\[corrupt\].*That was on page 1.*pages=2-2", answer(server), re.S)

    request, child = stalled_renderer(server)
    server.send(
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request["id"]}}
    )
    server.send(server.tool_call("read", file_path="a.pdf", pages="2"))
    assert answer(server).endswith("Banana") and not Path(f"/proc/{child}").exists()
