"""Word and PowerPoint files from python-docx and python-pptx: edited here, and opened by LibreOffice."""

import io
import itertools
import random
import re
import struct
import subprocess
import zipfile
from xml.etree import ElementTree

import docx
import pptx
import pytest
from conftest import STATELESS, memory_cap
from docx.oxml import OxmlElement
from office_programs import convert, members, saved, shown_lines, zipped
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
TEXT = ODF % "text"
LINE_START = re.compile(r"(?<=\n)(\[\w+\] |# Slide \d+: |#+ | *- |\d+\. )")


def picture():
    stream = io.BytesIO()
    Image.new("RGB", (40, 20), "teal").save(stream, "PNG")
    return stream


def letter(*paragraphs, tracked=False):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    if tracked:
        document.settings.element.append(OxmlElement("w:trackRevisions"))
    return document


def filler(rng):
    """A function that fills a paragraph with unique words, split over runs at random places."""
    numbers = itertools.count(100)

    def fill(paragraph):
        text = " ".join(f"{rng.choice(['wo', 'Ré', 'x&y', '道'])}{next(numbers)}" for _ in range(5))
        cuts = [0, *sorted(rng.sample(range(1, len(text)), 3)), len(text)]
        for start, end in itertools.pairwise(cuts):
            run = paragraph.add_run()
            run.text, run.font.bold = text[start:end], rng.random() < 0.4

    return fill


def report(rng, tracked):
    document, fill = letter(tracked=tracked), filler(rng)
    for style in ["Heading 1", None, None, "List Bullet", "List Bullet", None, "List Number", "List Number"]:
        fill(document.add_paragraph(style=style))
    for row in document.add_table(2, 2).rows:
        for cell in row.cells:
            fill(cell.paragraphs[0])
    fill(document.add_paragraph())
    fill(document.add_paragraph())
    fill(document.sections[0].header.paragraphs[0])
    return saved(document)


def deck(rng):
    presentation, fill = pptx.Presentation(), filler(rng)
    for _ in range(2):
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        body = slide.placeholders[1].text_frame
        for paragraph in [body.paragraphs[0], body.add_paragraph(), body.add_paragraph()]:
            fill(paragraph)
        fill(slide.shapes.title.text_frame.paragraphs[0])
        fill(slide.notes_slide.notes_text_frame.paragraphs[0])
    return saved(presentation)


def shown_by_libreoffice(paths, folder):
    """The text of each file, with its tracked changes accepted: a line for each paragraph that has any."""

    def text_of(element):
        own = {"s": " " * int(element.get(TEXT + "c", 1)), "tab": "\t", "line-break": "↵"}
        inside = "".join(text_of(child) + (child.tail or "") for child in element)
        return own.get(element.tag.removeprefix(TEXT), (element.text or "") + inside)

    def lines(element):
        is_slide_master = element.tag == ODF % "office" + "master-styles" and paths[0].suffix == ".pptx"
        if element.tag in (TEXT + "p", TEXT + "h"):
            yield text_of(element)
        elif element.tag != TEXT + "tracked-changes" and not is_slide_master:
            for child in element:
                yield from lines(child)

    form = "fodt" if paths[0].suffix == ".docx" else "fodp"
    convert(paths, form, folder)
    texts = []
    for path in paths:
        tree = ElementTree.parse(folder / f"{path.stem}.{form}").getroot()
        # LibreOffice moves most deleted text out of the body, but sometimes only marks its ends.
        regions = tree.iter(TEXT + "changed-region")
        deletions = {region.get(TEXT + "id") for region in regions if region[0].tag == TEXT + "deletion"}
        for name, sign in {"change-start": "«", "change-end": "»"}.items():
            for mark in tree.iter(TEXT + name):
                mark.text = sign if mark.get(TEXT + "change-id") in deletions else ""
        accepted = re.sub("«[^»]*»", "", "\n".join(lines(tree)))
        texts.append("".join(f"{line}\n" for line in accepted.split("\n") if line))
    return texts


def read(server, name):
    """The text that `read` shows, without the line numbers."""
    return "".join(f"{line}\n" for line in shown_lines(server.call("read", file_path=name)))


def random_edit(rng, text):
    """A span that has a whole word's number, so that it is unique, and starts and ends outside any marker."""
    numbers = list(re.finditer(r"\d{3}", text))
    first = rng.randrange(len(numbers))
    last = min(first + rng.choice([0, 0, 1, 3, 6]), len(numbers) - 1)
    start, end = numbers[first].start() - rng.randrange(2), numbers[last].end()
    old = text[start:end]
    if rng.random() < 0.2:
        line = text[text.rfind("\n", 0, start) + 1 : text.index("\n", start) + 1]
        return line, ""
    return old, rng.choice(
        ["", "<new> & “text”", f"{old}\nanother one", "a\tb↵c", f"{old[:2]}\n{old[2:]}", old[::2]]
    )


@pytest.mark.parametrize("kind", ["plain.docx", "tracked.docx", "slides.pptx"])
def test_libreoffice_shows_the_old_text_with_just_the_change(site, kind):
    rng = random.Random(kind)
    original = deck(rng) if kind.endswith("pptx") else report(rng, kind.startswith("tracked"))
    server = site.serve()
    paths, edits = [site.base / kind], []
    paths[0].write_bytes(original)
    path = site.file(kind, original)
    text = read(server, kind)
    for number in range(30):
        old, new = random_edit(rng, text)
        reply = server.call("edit", file_path=kind, old_string=old, new_string=new)
        if path.read_bytes() == original:
            # Only an edit that meets the edge of a cell, a shape or a label may be refused.
            assert re.search(r"\||\n(\[|# Slide|- )|^\[|^# Slide", old) and "unsafe_edit" in reply, (
                old,
                new,
                reply,
            )
            continue
        before, after = members(original), members(path.read_bytes())
        changed = [name for name in before if before[name] != after[name]]
        assert list(before) == list(after)
        assert all(re.search(r"(document|header\d|[sS]lide\d)\.xml$", name) for name in changed), changed
        if "|" not in old and "\n[" not in old and "\n# Slide" not in old:
            assert len(changed) == 1
            paths.append(site.base / f"{number}-{kind}")
            paths[-1].write_bytes(path.read_bytes())
            edits.append((old, new))
        server.call("undo")
        assert path.read_bytes() == original

    assert len(edits) >= 15
    first, *results = shown_by_libreoffice(paths, site.base / "shown")
    for (old, new), result in zip(edits, results, strict=True):
        if old.endswith("\n"):
            old = LINE_START.sub("", "\n" + old)[1:]
        old, new = LINE_START.sub("", old), LINE_START.sub("", new)
        assert first.count(old) == 1
        assert result.split("\n")[:-1] == [line for line in first.replace(old, new).split("\n") if line], (
            old,
            new,
        )


def test_a_report_is_read_with_its_parts_labelled(site):
    document = letter()
    document.add_heading("Plan", 1)
    first = document.add_paragraph("Buy", style="List Number")
    document.add_comment(first.runs, "Why?", author="Ann")
    document.add_paragraph("Sell", style="List Number")
    document.add_heading("Costs", 2)
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(0, 2).text = "Last"
    table.cell(1, 1).text = "one\ntwo"
    document.add_picture(picture())
    document.sections[0].footer.paragraphs[0].text = "Acme"
    site.file("plan.docx", saved(document))
    server = site.serve()
    assert read(server, "plan.docx").splitlines() == [
        "# Plan",
        "1. Buy",
        "[comment by Ann] Why?",
        "2. Sell",
        "## Costs",
        "| Wide | | Last |",
        "| | one↵two | |",
        "[picture: Picture 1]",
        "[footer] Acme",
    ]
    section = server.call("read", file_path="plan.docx", symbol="Costs")
    assert "| Wide" in section and "Buy" not in section


def test_slides_are_read_with_inherited_bullets_charts_and_notes(site):
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text = "Results"
    slide.placeholders[1].text = "Up\nA lot"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Sales", (3, 4))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, Inches(3), Inches(2), data)
    slide.notes_slide.notes_text_frame.text = "Smile"
    presentation.slides.add_slide(presentation.slide_layouts[0])
    site.file("talk.pptx", saved(presentation))
    server = site.serve()
    assert read(server, "talk.pptx").splitlines() == [
        "# Slide 1: Results",
        "- Up",
        "  - A lot",
        "[chart] | | May | June |",
        "[chart] | Sales | 3 | 4 |",
        "[notes] Smile",
        "# Slide 2: [empty placeholder]",
        "[empty placeholder]",
    ]
    server.call("edit", file_path="talk.pptx", old_string="2: [empty placeholder]", new_string="2: Thanks")
    assert pptx.Presentation(site.root / "talk.pptx").slides[1].shapes.title.text == "Thanks"


def test_rows_come_and_go_as_tracked_changes(site):
    document = letter("Stock", tracked=True)
    for row, texts in zip(document.add_table(3, 2).rows, ["Item Count", "nut 2", "pin 3"], strict=True):
        row.cells[0].text, row.cells[1].text = texts.split()
    path = site.file("stock.docx", saved(document))
    server = site.serve()
    read(server, "stock.docx")
    edits = [
        {"old_string": "| nut | 2 |\n", "new_string": ""},
        {"old_string": "| 3 |", "new_string": "| 3 |\n| bolt | 4 |"},
    ]
    server.call("multi_edit", file_path="stock.docx", edits=edits)
    assert read(server, "stock.docx") == "Stock\n| Item | Count |\n| pin | 3 |\n| bolt | 4 |\n"
    xml = members(path.read_bytes())["word/document.xml"].decode()
    assert re.findall(r'<w:trPr><w:(\w+) w:id="\d+" w:author="surefile" w:date="20', xml) == ["del", "ins"]
    assert shown_by_libreoffice([path], site.base)[0].endswith("pin\n3\nbolt\n4\n")


def test_a_secret_in_a_document_is_hidden_and_kept(site):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    path = site.file("keys.docx", saved(letter(f"Use {token} today")))
    server = site.serve()
    line = read(server, "keys.docx").strip()
    reply = server.call("edit", file_path="keys.docx", old_string=line, new_string=line + " only")
    assert token not in line + reply + server.call("undo") and "[secret:" in line
    server.call(
        "edit",
        file_path="keys.docx",
        old_string=read(server, "keys.docx")[:-7],
        new_string="Try" + line[3:-6],
    )
    assert docx.Document(path).paragraphs[0].text == f"Try {token} today"


@pytest.mark.parametrize("lock", [".~lock.proposal.docx#", "~$oposal.docx", "~$proposal.docx"])
def test_a_change_to_an_open_document_is_refused_once(site, lock):
    original = saved(letter("Dear Bob"))
    path = site.file("proposal.docx", original)
    site.file(lock, "someone")
    server = site.serve()
    read(server, "proposal.docx")
    edit = {"file_path": "proposal.docx", "old_string": "Bob", "new_string": "Ann"}
    reply = server.call("edit", **edit)
    assert "[confirm]" in reply and lock in reply and path.read_bytes() == original
    server.call("edit", **edit)
    assert docx.Document(path).paragraphs[0].text == "Dear Ann"


def test_a_tracked_edit_is_the_same_change_when_it_is_sent_again_later(site):
    path = site.file("a.docx", saved(letter("Dear Bob", tracked=True)))
    site.file("~$a.docx", "someone")
    server = site.serve()
    read(server, "a.docx")
    edit = {"file_path": "a.docx", "old_string": "Bob", "new_string": "Ann"}
    assert "[confirm]" in server.call("edit", **edit)
    # A tracked change records its time to the millisecond, so the repeated call gives other bytes.
    server.call("edit", **edit)
    assert b"Ann" in members(path.read_bytes())["word/document.xml"]
    assert "[confirm]" in server.call("undo") and "[confirm]" in server.call("delete", file_path="a.docx")
    assert site.run("undo").returncode == 0 and docx.Document(path).paragraphs[0].text == "Dear Bob"


def test_the_approval_prompt_has_a_diff_and_its_answer_fits_the_repeated_call(site):
    path = site.file("a.docx", saved(letter("Dear Bob", tracked=True)))
    server = site.serve(".", "--set", "mode=ask", revision=STATELESS, capabilities={"elicitation": {}})
    read(server, "a.docx")
    edit = {"name": "edit", "arguments": {"file_path": "a.docx", "old_string": "Bob", "new_string": "Ann"}}
    question = server.request("tools/call", **edit)["result"]
    assert "Dear Bob" in str(question) and "Dear Ann" in str(question)
    # A tracked change records its time to the millisecond, so the repeated call gives other bytes.
    answer = {"approval": {"action": "accept", "content": {}}}
    server.request("tools/call", **edit, requestState=question["requestState"], inputResponses=answer)
    assert b"Ann" in members(path.read_bytes())["word/document.xml"]


def test_a_letter_is_started_from_a_blank_template(site):
    site.file("blank.docx", saved(letter("")))
    server = site.serve()
    read(server, "blank.docx")
    server.call("copy", source="blank.docx", destination="new.docx")
    server.call("edit", file_path="new.docx", old_string="", new_string="# Offer\nDear Bob")
    paragraphs = docx.Document(site.root / "new.docx").paragraphs
    assert [(one.style.name, one.text) for one in paragraphs] == [
        ("Heading 1", "Offer"),
        ("Normal", "Dear Bob"),
    ]
    # The diff of its text must not pass for the file.
    patch = site.run("diff").stdout
    (site.root / "new.docx").unlink()
    applied = subprocess.run(["git", "apply"], input=patch, text=True, cwd=site.root, capture_output=True)
    assert "+Dear Bob" in patch and applied.returncode != 0 and sorted(site.tree()) == ["blank.docx"]


def test_a_copy_of_a_template_is_a_document_that_needs_no_second_read(site):
    parts = members(saved(letter("Dear NAME")))
    types = parts["[Content_Types].xml"].replace(b"document.main", b"template.main")
    template = site.file("letter.dotx", zipped({**parts, "[Content_Types].xml": types}))
    server = site.serve()
    read(server, "letter.dotx")
    for name in ["offer.docx", "spare.dotx"]:
        server.call("copy", source="letter.dotx", destination=name)
    assert members((site.root / "offer.docx").read_bytes()) == parts
    assert (site.root / "spare.dotx").read_bytes() == template.read_bytes()
    server.call("edit", file_path="offer.docx", old_string="NAME", new_string="Bob")
    assert docx.Document(site.root / "offer.docx").paragraphs[0].text == "Dear Bob"
    for _ in range(3):
        server.call("undo")
    assert sorted(site.tree()) == ["letter.dotx"]


def test_appended_and_moved_lines_go_to_the_end_of_the_body_and_not_into_the_footer(site):
    document = letter("One", "Two")
    document.sections[0].footer.paragraphs[0].text = "Acme"
    path = site.file("a.docx", saved(document))
    document.add_table(1, 1).cell(0, 0).text = "Total"
    site.file("table.docx", saved(document))
    server = site.serve()
    read(server, "a.docx")
    server.call("write", file_path="a.docx", content="Three\n", append=True)
    server.call("move", source="a.docx", destination="a.docx", **{"from": "One", "until": "Two"})
    result = docx.Document(path)
    assert [one.text for one in result.paragraphs] == ["Three", "One", "Two"]
    assert [one.text for one in result.sections[0].footer.paragraphs] == ["Acme"]
    assert "[unsafe_edit]" in server.call("write", file_path="table.docx", content="Three\n", append=True)


def test_moved_paragraphs_keep_their_xml(site):
    document = letter("Start")
    heading = document.add_heading("Terms", 1)
    for name in ["w:bookmarkStart", "w:bookmarkEnd"]:
        heading._p.append(OxmlElement(name, {docx.oxml.ns.qn("w:id"): "7"}))
    document.add_paragraph("Pay ").add_run("now").bold = True
    document.add_paragraph("Sign", "List Number")
    for text in ["a", "b", "c", "d", "End"]:
        document.add_paragraph(text)
    path = site.file("a.docx", saved(document))

    def paragraphs():
        return re.findall(rb"<w:p>.*?</w:p>|<w:bookmark", members(path.read_bytes())["word/document.xml"])

    old = paragraphs()
    server = site.serve()
    read(server, "a.docx")
    block = {"from": "# Terms", "until": "1. Sign"}
    server.call("move", source="a.docx", destination="a.docx", before="End", **block)
    assert paragraphs() == [old[0], *old[4:8], *old[1:4], old[8]]
    assert "without its formatting" in server.call("move", source="a.docx", destination="a.txt", **block)


def test_a_document_with_a_scrambled_start_is_corrupt(site):
    site.file("a.docx", bytes(40) + saved(letter("Dear Bob"))[40:])
    site.file("~$a.docx", bytes(40) + b"Bob")
    server = site.serve()
    assert "[corrupt]" in server.call("read", file_path="a.docx")
    assert "Could not search a.docx (corrupt)." in server.call("grep", pattern="Bob")


def test_the_other_sets_of_tools_read_documents_and_members(site):
    path = site.file("a.docx", saved(letter("Dear Bob")))
    site.file("a.zip", zipped({"a.txt": "inside\n"}))
    server = site.serve(".", "--tools", "filesystem,text-editor")
    assert server.call("read_text_file", path="a.docx") == "Dear Bob\n"
    server.call("edit_file", path="a.docx", edits=[{"oldText": "Bob", "newText": "Ann"}])
    assert docx.Document(path).paragraphs[0].text == "Dear Ann"
    assert "1\tinside" in server.call("str_replace_based_edit_tool", command="view", path="a.zip/a.txt")


def test_changing_rtf_as_if_it_were_its_decoded_text_says_what_to_do(site):
    site.file("a.rtf", "{\\rtf1 Dear Bob\\par}\n")
    server = site.serve()
    server.call("read", file_path="a.rtf")
    assert "raw=true" in server.call("write", file_path="a.rtf", content="Dear Ann\n")
    assert "no program shows it" in server.call("write", file_path="a.rtf", content="Bye\n", append=True)


def test_a_text_file_does_not_become_a_document_by_its_name(site):
    site.file("memo.md", "# Memo\n")
    site.file("backup.old", saved(letter("Dear Bob")))
    server = site.serve()
    for tool, name in itertools.product(["copy", "move"], ["memo.docx", "memo.pdf"]):
        assert "[wrong_tool]" in server.call(tool, source="memo.md", destination=name)
    server.call("move", source="backup.old", destination="letter.docx")
    assert sorted(site.tree()) == ["letter.docx", "memo.md"]


def test_plain_text_is_never_stored_under_the_name_of_a_document(site):
    original = saved(letter("Dear Bob"))
    path = site.file("old.docx", original)
    site.file("empty.pptx", "")
    server = site.serve()
    read(server, "old.docx")
    for name in ["old.docx", "new.DOCX", "empty.pptx", "new.xlsx", "new.odt", "new.doc", "new.pdf"]:
        reply = server.call("write", file_path=name, content="# Memo\n")
        assert "[wrong_tool]" in reply and "copy" in reply, reply
    assert "[wrong_tool]" in server.call("edit", file_path="new.docx", old_string="", new_string="Memo")
    assert path.read_bytes() == original and sorted(site.tree()) == ["empty.pptx", "old.docx"]
    # A PDF can be written by hand.
    server.call("write", file_path="new.pdf", content="%PDF-1.1\n")
    assert (site.root / "new.pdf").exists()


def test_people_see_a_change_as_a_diff_of_the_text(site):
    original = saved(letter("Dear Bob", "Regards"))
    path = site.file("a.docx", original)
    server = site.serve()
    read(server, "a.docx")
    server.call("edit", file_path="a.docx", old_string="Bob", new_string="Ann")
    for words in (["show", "1"], ["diff"]):
        output = site.run(*words).stdout
        assert re.search(r"- ?Dear Bob\n.*\+ ?Dear Ann\n", output), (words, output)
    assert site.run("show", "1", "--before", "a.docx").stdout == "Dear Bob\nRegards\n"
    assert site.run("show", "1", "--after", "a.docx").stdout == "Dear Ann\nRegards\n"
    server.call("undo")
    assert re.search(r"- ?Dear Ann\n.*\+ ?Dear Bob\n", site.run("show", "2").stdout)
    assert path.read_bytes() == original


def test_a_document_is_deleted_only_after_a_read_and_comes_back_whole(site):
    original = saved(letter("Dear Bob"))
    path = site.file("a.docx", original)
    server = site.serve()
    assert "[not_read]" in server.call("delete", file_path="a.docx")
    read(server, "a.docx")
    server.call("delete", file_path="a.docx")
    assert not path.exists() and "Dear Bob" in site.run("show", "1").stdout
    server.call("undo")
    assert path.read_bytes() == original


def repacked(content, changes):
    return zipped({**members(content), **changes})


@pytest.mark.parametrize("name", ["a.docx", "a.pptx"])
def test_cut_and_scrambled_files_are_corrupt(site, name):
    rng = random.Random(name)
    original = report(rng, False) if name == "a.docx" else deck(rng)
    part = "word/document.xml" if name == "a.docx" else "ppt/slides/slide1.xml"
    xml = members(original)[part]
    member = zipfile.ZipFile(io.BytesIO(original)).getinfo(part)
    damaged = [original[:length] for length in rng.sample(range(40, len(original) - 1), 5)]
    damaged += [repacked(original, {part: xml[:length]}) for length in rng.sample(range(len(xml) - 1), 5)]
    for offset in rng.sample(range(member.compress_size - 8), 5):
        at = member.header_offset + 30 + len(part) + offset
        damaged.append(original[:at] + rng.randbytes(8) + original[at + 8 :])
    server = site.serve()
    for content in damaged:
        path = site.file(name, content)
        assert "[corrupt]" in server.call("read", file_path=name)
        assert "[corrupt]" in server.call("edit", file_path=name, old_string="wo", new_string="x")
        assert path.read_bytes() == content


def with_declared_size(content, part, size):
    """Changes the size that the central directory gives for a member."""
    at = content.rindex(part.encode()) - 46 + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def test_files_past_the_limits_are_refused_in_little_memory(site):
    original, part = saved(letter("Hello")), "word/document.xml"
    xml = members(original)[part]
    padded = repacked(original, {part: xml.replace(b"<w:body>", b"<w:body>" + b" " * 20_000_000)})
    entities = b'<!DOCTYPE d [<!ENTITY a "expanded"><!ENTITY b SYSTEM "other.txt">]><w:document'
    site.file("other.txt", "opened")
    site.file("huge.docx", with_declared_size(original, part, (1 << 30) + 1))
    site.file("many.docx", repacked(original, {f"x/{number}": b"" for number in range(100_001)}))
    site.file("lying.docx", with_declared_size(padded, part, 100_000))
    site.file(
        "deep.docx", repacked(original, {part: xml.replace(b"<w:body>", b"<w:body>" + b"<w:ins>" * 100_000)})
    )
    site.file(
        "entities.docx",
        repacked(original, {part: xml.replace(b"<w:document", entities).replace(b"Hello", b"&a; &b;")}),
    )
    server = site.serve(preexec_fn=memory_cap)
    for name, code in {
        "huge": "too_large",
        "many": "too_large",
        "lying": "corrupt",
        "deep": "corrupt",
    }.items():
        assert f"[{code}]" in server.call("read", file_path=f"{name}.docx")
    assert read(server, "entities.docx") == "&a; &b;\n"


def test_an_edit_across_files_reaches_a_document_and_passes_an_archive(site):
    path = site.file("a.docx", saved(letter("Dear Acme,", "Yours")))
    archive = site.file("b.zip", zipped({"b.txt": "Acme"}))
    before, server = archive.read_bytes(), site.serve(".")
    edit = {"file_path": ".", "glob": "*", "old_string": "Acme", "new_string": "Apex", "replace_all": True}
    assert "a.docx\n1\tDear Acme,\n" in server.call("edit", **edit)
    assert server.call("edit", **edit) == f"Edited {path}\n1\tDear Apex,\n2\tYours"
    assert [paragraph.text for paragraph in docx.Document(path).paragraphs] == ["Dear Apex,", "Yours"]
    assert archive.read_bytes() == before
