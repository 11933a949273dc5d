//! Reading an xlsx and setting a cell. The input is the XML of a sheet, a cell, a formula and a number format.

use surefile_documents::{CellChange, CellValue, Kind, read, set_cells};

use crate::markup::{check_lines, zipped};
use crate::texts;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// Whether the cell took both a text and the formula.
pub fn check(input: &[u8]) -> bool {
    let [sheet, cell, formula, format] = texts(input);
    let file = workbook(&sheet, &format);
    let Ok(before) = read(&file, Kind::Xlsx) else { return false };
    check_lines(&before);
    let set = |value| {
        let result = set_cells(&file, &[CellChange { cell: cell.clone(), value }]).ok()?;
        let after = read(&result.bytes, Kind::Xlsx).expect("an edited file can be read");
        Some((result, after.text))
    };
    let Some((result, after)) = set(CellValue::Text("\u{E000}<&".to_owned())) else { return false };
    assert!(after.contains("\u{E000}<&"), "{after}");
    // Only the cell's row and the rows of formulas may differ.
    let lost = before
        .text
        .lines()
        .filter(|line| !line.starts_with("row|") && !after.lines().any(|kept| kept == *line));
    let has_formulas = before.text.contains("(=") || before.text.contains('?');
    assert!(has_formulas || lost.count() <= 1, "{after}");
    let again = CellChange { cell: cell.clone(), value: CellValue::Text("\u{E000}<&".to_owned()) };
    assert!(set_cells(&result.bytes, &[again]).is_ok_and(|again| again.bytes == result.bytes));
    set(CellValue::Formula(formula)).is_some()
}

/// One sheet with the table `T` in `D1:E3`, and the name `N`. Style 1 has the number format.
fn workbook(sheet: &str, format: &str) -> Vec<u8> {
    let links = |links: &[&str]| {
        let link = |kind| format!(r#"<Relationship Id="{kind}" Type="x/{kind}" Target="/{kind}.xml"/>"#);
        format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
    };
    let main = format!(
        r#"<workbook xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships">
        <sheets><sheet name="S" r:id="worksheet"/></sheets>
        <definedNames><definedName name="N">S!$A$1+T[a]</definedName></definedNames></workbook>"#
    );
    let styles = format!(
        r#"<s><numFmts><f numFmtId="164" formatCode="{}"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></s>"#,
        surefile_documents::xml::escape(format)
    );
    zipped(&[
        ("_rels/.rels", &links(&["officeDocument"])),
        ("_rels/officeDocument.xml.rels", &links(&["worksheet", "styles", "sharedStrings"])),
        ("_rels/worksheet.xml.rels", &links(&["table"])),
        ("officeDocument.xml", &main),
        ("styles.xml", &styles),
        ("sharedStrings.xml", "<sst><si><t>a</t></si><si><r><t>b</t></r></si></sst>"),
        (
            "table.xml",
            r#"<table name="T" ref="D1:E3"><tableColumn name="a"/><tableColumn name="b"/></table>"#,
        ),
        ("worksheet.xml", &format!("<worksheet>{sheet}</worksheet>")),
    ])
}
