"""`sheet_edit`, on workbooks that openpyxl and LibreOffice made, judged by both."""

import csv
import datetime
import io
import random
import re

import openpyxl
import pytest
from office_programs import convert, members, saved, shown_lines, zipped
from openpyxl.styles import Font, Protection
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

# Every sheet to a file of its own, in UTF-8, with the cells as they are shown.
CSV = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
SHEETS = ["In", "Q1 sums", "Top"]
SHEET = "xl/worksheets/sheet1.xml"
TEXTS = ["=1+1", "007", " <a> & b ", "道 😀", "two\nlines", "_x0041_", "TRUE"]


def book(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def with_rows(rows):
    """A workbook with this XML as its rows."""
    parts = members(saved(book([1])))
    return zipped({**parts, SHEET: re.sub("<sheetData>.*</sheetData>", rows, parts[SHEET].decode())})


class Session:
    """A workbook that has been read."""

    def __init__(self, site, content):
        self.path = site.file("a.xlsx", content if isinstance(content, bytes) else saved(content))
        self.server = site.serve(".", "--set", "dedup=off")
        self.lines()

    def lines(self):
        return shown_lines(self.server.call("read", file_path="a.xlsx"))

    def send(self, *cells):
        return self.server.call("sheet_edit", file_path="a.xlsx", cells=list(cells))

    def set(self, *cells):
        reply = self.send(*cells)
        assert not reply.startswith("error["), reply
        return reply

    def refuse(self, code, words, *cells):
        before, reply = self.path.read_bytes(), self.send(*cells)
        assert reply.startswith(f"error[{code}]") and words in reply, reply
        assert self.path.read_bytes() == before

    def part(self, name=SHEET):
        return members(self.path.read_bytes())[name].decode()

    def sheet(self, **options):
        return openpyxl.load_workbook(io.BytesIO(self.path.read_bytes()), **options).active


def model(rng):
    """Inputs, and two layers of formulas that reach them in every way."""
    workbook = book(["Price", "Count", "Rate"], *([rng.randrange(1, 99) for _ in "ABC"] for _ in range(5)))
    inputs = workbook.active
    inputs.title = SHEETS[0]
    inputs.add_table(Table(displayName="Parts", ref="A1:B6"))
    inputs["A2"].number_format, inputs["B3"].number_format = "0.00", "0%"
    workbook.defined_names["Rate"] = DefinedName("Rate", attr_text="In!$C$2")
    sums, top = (workbook.create_sheet(name) for name in SHEETS[1:])
    for row in range(2, 7):
        sums.append([f"=SUM(In!A{row}:B{row})", f"=SUM(A$1:A{row - 1})", f'=In!C{row}&"x"'])
    sums["E1"] = ArrayFormula("E1:E3", "=LEN(In!C4:C6)")
    top.append(["=SUM(Parts[Price])", "=COUNT(Rate)&Rate", '=INDIRECT("In!C"&3)', "=SUM(In!5:9)", "=6*7"])
    top.append(["=SUM('Q1 sums'!B:B)", "='Q1 sums'!E2", '=SUMIF(In!A2:A6,">0",In!C2)', "=A2+E1"])
    # When LibreOffice calculates a cell that has no format, it borrows one from the inputs.
    for row in [*sums.rows, *top.rows]:
        for cell in row:
            cell.number_format = "0.00"
    return workbook


def test_libreoffice_shows_the_old_cells_with_just_the_change_and_recalculates(site):
    model(random.Random(1)).save(site.base / "a.xlsx")
    convert([site.base / "a.xlsx"], "xlsx", site.base / "calculated")
    original = (site.base / "calculated/a.xlsx").read_bytes()
    session, rng, shown = Session(site, original), random.Random(2), {}
    for case in range(16):
        # The same change by openpyxl leaves no stored result at all, so LibreOffice calculates everything.
        expected = openpyxl.load_workbook(io.BytesIO(original))
        places = [("In", f"{column}{row}") for column in "ABCE" for row in [2, 3, 4, 5, 6, 8]]
        places += [("Q1 sums", f"{column}{row}") for column in "AB" for row in [1, 3, 7]]
        cells = []
        for sheet, address in rng.sample(places, rng.randint(1, 3)):
            number, text = rng.randrange(-500, 500) / 4, rng.choice(TEXTS)
            value = rng.choice([{}, {"text": text}, {"formula": "=Top!E1+1"}, *[{"number": number}] * 3])
            cells.append({"cell": f"{sheet}!{address}", **value})
            cell = expected[sheet][address]
            cell.value = next(iter(value.values()), None)
            if "text" in value:
                cell.value, cell.data_type = text.replace("_x", "_x005F_x"), "s"
        if session.send(*cells).startswith("error[no_change]"):
            continue
        expected.save(site.base / f"expected{case}.xlsx")
        edited = session.path.read_bytes()
        (site.base / f"edited{case}.xlsx").write_bytes(edited)
        shown[case] = session.lines()
        before, after = members(original), members(edited)
        changed = [name for name in before if before[name] != after[name]]
        assert list(before) == list(after) and changed
        assert all(re.fullmatch(r"xl/(workbook|worksheets/sheet\d)\.xml", name) for name in changed)
        assert "|42.00 (=6*7)" in shown[case][-3], "a result that no change reaches is kept"
        session.server.call("undo")
        assert session.path.read_bytes() == original
        session.lines()

    assert len(shown) >= 12
    convert(sorted(site.base.glob("e*.xlsx")), CSV, site.base / "csv")
    for case, lines in shown.items():
        for sheet in SHEETS:
            edited, expected = (
                list(csv.reader(io.StringIO((site.base / f"csv/{name}{case}-{sheet}.csv").read_text())))
                for name in ["edited", "expected"]
            )
            assert trimmed(edited) == trimmed(expected), (case, sheet)
        # Whatever result `read` still shows is the one that LibreOffice calculates.
        for line, row in zip(lines[-3:-1], edited, strict=True):
            for ours, theirs in zip(line.split("|")[1:], row, strict=False):
                assert ours.split("(=")[0].strip() in ("?", theirs.strip()), (case, line)


def trimmed(rows):
    return {(y, x): text for y, row in enumerate(rows) for x, text in enumerate(row) if text}


def test_only_the_cell_changes_and_its_style_stays(site):
    workbook = book(["a", 1], ["b", 2])
    workbook.active["B1"].font = Font(bold=True)
    workbook.active.column_dimensions["D"].number_format = "0.0%"
    workbook.active.row_dimensions[4].font = Font(italic=True)
    session = Session(site, workbook)
    before = members(session.path.read_bytes())
    assert "1|a|5" in session.set({"cell": "b1", "number": 5})
    assert members(session.path.read_bytes()) == {
        **before,
        SHEET: re.sub(rb'(r="B1" s="\d") t="n"><v>1<', rb"\1><v>5<", before[SHEET]),
    }
    session.set({"cell": "B1"}, {"cell": "D9", "number": 0.5}, {"cell": "C4", "text": "=1+1"})
    assert session.lines()[2:] == ["1|a", "2|b|2", "4|||'=1+1", "9||||50.0%"]
    sheet = session.sheet()
    assert sheet["B1"].font.bold and sheet["C4"].font.italic and sheet["C4"].data_type == "s"
    assert list(session.sheet(read_only=True).values)[8][3] == 0.5


def test_a_cell_that_holds_something_must_have_been_shown(site):
    site.file("a.xlsx", saved(book(*([f"part {row}"] for row in range(1, 60)))))
    server = site.serve(".")

    def send(cell):
        return server.call("sheet_edit", file_path="a.xlsx", cells=[{"cell": cell, "text": "new"}])

    assert send("A1").startswith("error[not_read]")
    server.call("read", file_path="a.xlsx", limit=5)
    assert not send("A1").startswith("error") and not send("B30").startswith("error")
    reply = send("A50")
    assert reply.startswith("error[unseen]") and "50|part 50" in reply
    assert not send("A50").startswith("error")
    server.call("grep", pattern="part 40", output_mode="content")
    assert not send("A40").startswith("error") and not send("A2").startswith("error")
    site.file("a.xlsx", saved(book(["theirs"])))
    assert send("A1").startswith("error[stale]")


def test_a_shared_formula_outlives_the_cell_that_stored_it(site):
    formulas = ['<f t="shared" ref="B1:B3" si="0">A1*$A$1</f>', *['<f t="shared" si="0"/>'] * 2]
    rows = "".join(
        f"<row><c><v>{n + 2}</v></c><c>{f}<v>{n * 2 + 4}</v></c></row>" for n, f in enumerate(formulas)
    )
    session = Session(site, with_rows(f"<sheetData>{rows}</sheetData>"))
    session.set({"cell": "A3", "number": 9})
    assert session.lines()[2:] == ["1|2|4 (=A1*$A$1)", "2|3|6 (=A2*$A$1)", "3|9|? (=A3*$A$1)"]
    assert 'fullCalcOnLoad="1"' in session.part("xl/workbook.xml")
    session.set({"cell": "B1", "text": "none"})
    assert [cell.value for cell in session.sheet()["B"]] == ["none", "=A2*$A$1", "=A3*$A$1"]


@pytest.mark.parametrize("rows", ["<sheetData/>", '<sheetData><row r="2" ht="30"/></sheetData>'])
def test_cells_are_added_to_an_empty_sheet_in_order(site, rows):
    session = Session(site, with_rows(rows))
    session.set(*({"cell": cell, "text": cell} for cell in ["B3", "C2", "A2", "A1"]))
    assert re.findall(r'<c r="(\w+)"', session.part()) == ["A1", "A2", "C2", "B3"]
    assert session.sheet()["C2"].value == "C2"


def test_the_calculation_chain_goes_when_a_formula_does(site):
    parts = members(saved(book([1, "=A1"])))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/calcChain"
    mentions = {
        "xl/_rels/workbook.xml.rels": f'<Relationship Id="c" Type="{kind}" Target="calcChain.xml"/></',
        "[Content_Types].xml": '<Override PartName="/xl/calcChain.xml" ContentType="application/xml"/></',
    }
    linked = {name: parts[name].replace(b"</", entry.encode()) for name, entry in mentions.items()}
    session = Session(
        site, zipped({**parts, **linked, "xl/calcChain.xml": '<calcChain><c r="B1" i="1"/></calcChain>'})
    )
    session.set({"cell": "A1", "number": 2})
    assert "B1" in session.part("xl/calcChain.xml")
    session.set({"cell": "B1"})
    after = members(session.path.read_bytes())
    assert list(after) == list(parts) and all(after[name] == parts[name] for name in mentions)


def test_a_tables_column_is_renamed_with_its_header(site):
    workbook = book(["Price", "Count"], [2, 3, '=SUM(Parts[Price])&"[Price]"', "=Parts[[#This Row],[Count]]"])
    workbook.active.add_table(Table(displayName="Parts", ref="A1:B2"))
    workbook.defined_names["All"] = DefinedName("All", attr_text="Parts[[Price]:[Count]]")
    session = Session(site, workbook)
    session.refuse("unsafe_edit", "two columns", {"cell": "A1", "text": "count"})
    session.refuse("unsafe_edit", "header", {"cell": "A1", "number": 1})
    session.refuse("unsafe_edit", "header", {"cell": "A1"})
    session.set({"cell": "A1", "text": "Cost & #"}, {"cell": "B1", "text": "Price"})
    sheet = session.sheet()
    assert sheet.tables["Parts"].column_names == ["Cost & #", "Price"]
    assert sheet["C2"].value == '=SUM(Parts[Cost & \'#])&"[Price]"'
    assert sheet["D2"].value == "=Parts[[#This Row],[Price]]"
    assert sheet.parent.defined_names["All"].attr_text == "Parts[[Cost & '#]:[Price]]"


def test_what_excel_would_not_allow_is_refused(site):
    workbook = book(["title"], [1], [2])
    workbook.active.merge_cells("A1:C1")
    workbook.active["B2"] = ArrayFormula("B2:B3", "=A2:A3*2")
    locked = workbook.create_sheet("Form")
    locked["A2"].protection, locked.protection.sheet = Protection(locked=False), True
    session = Session(site, workbook)
    good = {"cell": "Sheet!A2", "number": 7}
    for code, words, cell in [
        ("unsafe_edit", "Set A1 instead", {"cell": "Sheet!B1", "text": "x"}),
        ("unsafe_edit", "array formula in B2:B3", {"cell": "Sheet!B3", "number": 1}),
        ("unsafe_edit", "protected", {"cell": "Form!A1", "number": 1}),
        ("bad_arguments", "Sheet!A3", {"cell": "A3", "number": 1}),
        ("bad_arguments", '"Sheet", "Form"', {"cell": "Costs!A3", "number": 1}),
        ("bad_arguments", "range", {"cell": "Sheet!A3:A4"}),
        ("bad_arguments", "twice", {"cell": "sheet!a2"}),
        ("bad_arguments", "commas", {"cell": "Sheet!D1", "formula": "SUM(A2;A3)"}),
        ("bad_arguments", "no sheet", {"cell": "Sheet!D1", "formula": "Costs!A1"}),
        ("bad_arguments", "double quotes", {"cell": "Sheet!D1", "formula": "IF(A2,yes,0)"}),
        ("bad_arguments", "32767", {"cell": "Sheet!D1", "text": "x" * 40000}),
        ("bad_arguments", "only one", {"cell": "Sheet!A3", "text": "x", "number": 1}),
        ("bad_arguments", "value", {"cell": "Sheet!A3", "value": 1}),
    ]:
        session.refuse(code, words, good, cell)
    session.refuse("no_change", "already", {"cell": "Sheet!A2", "number": 1})
    session.set({"cell": "Sheet!B2"}, {"cell": "Sheet!B3"}, {"cell": "Form!A2", "text": "Ann"})
    assert session.lines() == ["# Sheet", "row|A", "1|title", "2|1", "3|2", "# Form", "row|A", "2|Ann"]


def test_a_newer_function_is_stored_so_that_it_calculates(site):
    session = Session(site, book(["a", "b"]))
    session.set({"cell": "C1", "formula": '=textjoin("-",true,a1:b1)'})
    assert session.lines()[2] == '1|a|b|? (=TEXTJOIN("-",TRUE,A1:B1))'
    convert([session.path], "csv", site.base)
    assert (site.base / "a.csv").read_text() == "a,b,a-b\n"


def test_text_where_a_date_or_a_number_was_meant_gets_a_warning(site):
    session = Session(site, book([datetime.date(2025, 1, 1), 4]))
    reply = session.set({"cell": "A1", "text": "2026-03-01"}, {"cell": "B1", "text": "5"})
    assert "number 46082" in reply and "sums skip" in reply
    session.set({"cell": "A1", "number": 46082})
    assert session.lines()[2] == "1|2026-03-01|5"


def test_a_secret_is_hidden_and_its_marker_is_never_stored(site):
    url = "https://ann:Tr0ub4dorXy77@db.internal/x"
    session = Session(site, book([url, 1]))
    hidden = session.lines()[2].split("|")[1]
    assert "[secret:" in hidden
    assert "Tr0ub4dor" not in session.set({"cell": "B1", "number": 2}, {"cell": "A2", "text": hidden + "y"})
    assert [cell.value for cell in session.sheet()["A"]] == [url, url + "y"]
    session.refuse(
        "secret", "marker", {"cell": "A3", "text": re.sub(r"secret:\w", "secret:00", hidden)[:20] + "]"}
    )


def test_other_files_and_tools_point_to_the_right_one(site):
    session = Session(site, book(["a"]))
    reply = session.server.call("edit", file_path="a.xlsx", old_string="1|a", new_string="1|b")
    assert reply.startswith("error[wrong_tool]") and "sheet_edit" in reply
    site.file("a.csv", "a,b\n")
    for name, code in [("a.csv", "wrong_tool"), ("new.xlsx", "not_found")]:
        reply = session.server.call("sheet_edit", file_path=name, cells=[{"cell": "A1", "number": 1}])
        assert reply.startswith(f"error[{code}]"), reply
