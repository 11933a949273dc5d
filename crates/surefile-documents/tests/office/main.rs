//! Reading and editing Word and PowerPoint files, in the XML. `tests/test_office.py` checks the results in LibreOffice.

mod random;
mod support;

use support::File;
use surefile_documents::{EditError, Note, Obstacle, read};

const TRACKING: &str = "<w:trackRevisions/>";
const PICTURE: &str = r#"<w:r><w:drawing><docPr name="Logo"/><a:blip/></w:drawing></w:r>"#;
const FOOTNOTE: &str = r#"<w:r><w:footnoteReference w:id="5"/></w:r>"#;
const COMMENT: &str = r#"<w:r><w:commentReference w:id="5"/></w:r>"#;
const HEADING: &str = r#"<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>"#;

/// Runs that are separated by `/`. One that begins with `*` is bold.
fn runs(text: &str) -> String {
    let run = |text: &str| {
        let bold = if text.starts_with('*') { "<w:rPr><w:b/></w:rPr>" } else { "" };
        format!(r#"<w:r>{bold}<w:t xml:space="preserve">{}</w:t></w:r>"#, text.trim_start_matches('*'))
    };
    text.split('/').map(run).collect()
}

fn wrap(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{}>", name.split(' ').next().unwrap())
}

fn paragraph(text: &str) -> String {
    wrap("w:p", &runs(text))
}

fn item(list: u8, level: u8, text: &str) -> String {
    let numbering = format!(r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list}"/></w:numPr>"#);
    wrap("w:p", &(wrap("w:pPr", &numbering) + &runs(text)))
}

fn table(rows: &[&[&str]]) -> String {
    let row = |cells: &&[&str]| {
        wrap("w:tr", &cells.iter().map(|text| wrap("w:tc", &paragraph(text))).collect::<String>())
    };
    wrap("w:tbl", &rows.iter().map(row).collect::<String>())
}

fn field(code: &str, result: &str) -> String {
    let [begin, separate, end] =
        ["begin", "separate", "end"].map(|kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#));
    format!("{begin}<w:r><w:instrText> {code} </w:instrText></w:r>{separate}{}{end}", runs(result))
}

fn control(properties: &str, content: &str) -> String {
    wrap("w:sdt", &(wrap("w:sdtPr", properties) + &wrap("w:sdtContent", content)))
}

fn text_box(content: &str) -> String {
    let inside = wrap("w:txbxContent", content);
    wrap("w:r", &wrap("mc:AlternateContent", &(wrap("mc:Choice", &inside) + &wrap("mc:Fallback", &inside))))
}

fn shape(placeholder: &str, paragraphs: &[&str]) -> String {
    let paragraph = |text: &&str| {
        let bullet = if text.starts_with("- ") { r#"<a:pPr><a:buChar char="x"/></a:pPr>"# } else { "" };
        let run = |text: &str| {
            format!(
                r#"<a:r><a:rPr b="{}"/><a:t>{}</a:t></a:r>"#,
                u8::from(text.starts_with('*')),
                text.trim_start_matches('*')
            )
        };
        wrap(
            "a:p",
            &format!(
                "{bullet}{}<a:endParaRPr/>",
                text.trim_start_matches("- ").split('/').map(run).collect::<String>()
            ),
        )
    };
    wrap(
        "p:sp",
        &(placeholder.to_owned() + &wrap("p:txBody", &paragraphs.iter().map(paragraph).collect::<String>())),
    )
}

fn docx(blocks: &[&str]) -> File {
    File::docx(&blocks.concat(), "")
}

impl File {
    fn try_edit(&self, old: &str, new: &str) -> Result<Self, EditError> {
        let start = self.text().unwrap().find(old).expect(old);
        self.replace(start..start + old.len(), new)
    }

    #[track_caller]
    fn edit(&self, old: &str, new: &str) -> Self {
        self.try_edit(old, new).unwrap()
    }

    #[track_caller]
    fn refuses(&self, old: &str, new: &str, expected: Obstacle) {
        match self.try_edit(old, new) {
            Err(EditError::Refused { obstacle, .. }) => assert_eq!(obstacle, expected, "{old} -> {new}"),
            other => panic!("{old} -> {new}: {:?}", other.map(|file| file.text())),
        }
    }

    #[track_caller]
    fn shows(&self, expected: &str) -> &Self {
        assert_eq!(self.text().unwrap(), expected, "{}", self.xml());
        self
    }

    #[track_caller]
    fn holds(&self, expected: &str) -> &Self {
        assert!(self.xml().contains(expected), "{}\nlacks\n{expected}", self.xml());
        self
    }
}

#[test]
fn shared_text_keeps_its_format_and_new_text_takes_that_of_what_it_replaces() {
    let letter = docx(&[&paragraph("Dear /*John Smith/, we rec/*ieve/ it /*today/.")]);
    letter.edit("John Smith", "Dr Jane van Doe").holds(&runs("Dear /*Dr Jane van Doe/, we rec"));
    letter
        .edit("we recieve it today", "we receive <it> today")
        .holds(&runs(", we rec/*eive/ &lt;it&gt; /*today"));
    letter.edit("today", "today and tomorrow").holds(&runs("*today and tomorrow/."));
    letter.edit("it today", "it early today").holds(&runs(" it early /*today"));
    letter.edit(", we", ",\nwe").holds(&format!("{}</w:p><w:p>{}", runs(","), runs("we rec/*ieve")));
    letter.edit("it today", "it\tto↵day").holds("<w:tab/>").holds("<w:br/>");
}

#[test]
fn paragraphs_are_joined_added_and_removed() {
    let bookmark = r#"<w:bookmarkStart w:id="1" w:name="a"/>"#;
    let file = docx(&[
        &wrap("w:p", &(HEADING.to_owned() + &runs("Terms"))),
        &wrap("w:p", &(bookmark.to_owned() + &runs("Pay /*soon"))),
        &paragraph("or /*never"),
    ]);
    file.edit("soon\nor", "soon or").shows("# Terms\nPay soon or never\n").holds(&runs("*never"));
    file.edit("Terms", "Terms\nRead this").holds(&paragraph("Read this"));
    file.edit("never", "never\n# Notes\n## Small").shows("# Terms\nPay soon\nor never\n# Notes\n## Small\n");
    file.edit("Pay soon\n", "").shows("# Terms\nor never\n").holds(&format!("</w:p>{bookmark}<w:p>"));
    file.edit("Pay soon", "# Pay soon").shows("# Terms\n# Pay soon\nor never\n").holds(&runs("*soon"));
    file.edit("# Terms\nPay soon\nor never\n", "").shows("\n");
}

#[test]
fn a_section_ends_after_new_paragraphs_and_outlives_its_text() {
    let section = "<w:pPr><w:sectPr/></w:pPr>";
    let file = docx(&[&wrap("w:p", &(section.to_owned() + &runs("one"))), &paragraph("two")]);
    file.edit("one", "one\nmore").holds(&format!("{}<w:p>{section}{}", paragraph("one"), runs("more")));
    file.edit("one\n", "").holds(&wrap("w:p", section));
    file.refuses("one\ntwo", "one two", Obstacle::AcrossParts);
}

#[test]
fn lists_are_counted_and_new_items_join_them() {
    let file = docx(&[
        &item(2, 0, "one"),
        &item(2, 1, "sub"),
        &item(2, 0, "two"),
        &paragraph("or"),
        &item(3, 0, "late"),
        &item(1, 0, "dot"),
    ]);
    file.shows("1. one\n  1.a) sub\n2. two\nor\n7. late\n- dot\n");
    file.edit("2. two", "2. new\n3. two").shows("1. one\n  1.a) sub\n2. new\n3. two\nor\n7. late\n- dot\n");
    file.edit("two", "two\nthree\n\nDone")
        .shows("1. one\n  1.a) sub\n2. two\n3. three\n\nDone\nor\n7. late\n- dot\n");
    file.edit("dot", "dot\n  - deeper").holds(&item(1, 1, "deeper"));
    file.refuses("2. two", "5. two", Obstacle::NoEffect);
    docx(&[&item(1, 0, "real"), &paragraph("or"), &paragraph("- typed")])
        .edit("typed", "typed\n- too")
        .holds(&paragraph("- too"));
}

#[test]
fn cells_and_rows_change_but_nothing_goes_across_cells() {
    let file = docx(&[&table(&[&["*Item", "*Price"], &["a|b", ""], &["nut", "2"]]), &paragraph("end")]);
    file.shows("| Item | Price |\n| a\\|b | |\n| nut | 2 |\nend\n");
    file.edit("b | |", "c | 1 |").holds(&paragraph("a|c")).holds(&paragraph("1"));
    file.edit("nut", "nut\nbolt").shows("| Item | Price |\n| a\\|b | |\n| nut ¶ bolt | 2 |\nend\n");
    file.edit("Price |", "Price |\n| pin | 3 |").holds(&wrap("w:tc", &paragraph("pin")));
    file.edit("| nut | 2 |\n", "").shows("| Item | Price |\n| a\\|b | |\nend\n");
    file.refuses("nut | 2", "nuts", Obstacle::AcrossCells);
    file.refuses("Price |\n| a", "x", Obstacle::AcrossCells);
    file.refuses("| Item | Price |\n| a\\|b | |\n| nut | 2 |\n", "", Obstacle::LastRow);
}

#[test]
fn fields_links_and_objects_are_kept_whole() {
    let link = wrap(r#"w:hyperlink r:id="x""#, &runs("*our site"));
    let file = docx(&[
        &wrap("w:p", &[runs("Page "), field("PAGE", "12")].concat()),
        &wrap("w:p", &[runs("See "), link.clone()].concat()),
        &wrap("w:p", &[&runs("Logo "), PICTURE, FOOTNOTE, COMMENT].concat()),
    ]);
    file.shows(
        "Page 12\nSee our site\nLogo [picture: Logo][^1]\n[comment by Ann] Why?\n[footnote 1] See below\n",
    );
    file.refuses("12", "13", Obstacle::Field);
    file.edit("12", "12 of 20").holds(&(field("PAGE", "12") + &runs(" of 20")));
    assert!(!file.edit("Page 12\n", "").xml().contains("fldChar"));
    file.edit("site", "site now\nBye").holds(&(link + &runs(" now")));
    file.edit("our site", "the shop").holds(&wrap(r#"w:hyperlink r:id="x""#, &runs("*the shop")));
    file.refuses("Logo]", "Mark]", Obstacle::Picture);
    file.refuses("[^1]", "", Obstacle::NoteMark);
    file.refuses("See our", "See [^1] our", Obstacle::Label);
    file.refuses("[comment by Ann] Why?\n", "", Obstacle::Label);
    file.refuses("footnote 1", "note 1", Obstacle::Label);
    file.refuses("Page", "Pa\u{7}ge", Obstacle::ControlCharacter);
    assert!(file.edit("See below", "See above").text().unwrap().ends_with("[footnote 1] See above\n"));
}

#[test]
fn content_controls_are_filled_unless_word_would_undo_that() {
    let file = docx(&[&wrap(
        "w:p",
        &[
            control("<w:showingPlcHdr/>", &runs("*Click here.")),
            control("<w:dataBinding/>", &runs(" Acme")),
            control(r#"<w:lock w:val="sdtContentLocked"/>"#, &runs(" Ltd")),
        ]
        .concat(),
    )]);
    file.edit("Click here.", "Carl.").holds(&control("", &runs("Carl.")));
    file.refuses("Acme", "Apex", Obstacle::BoundControl);
    file.refuses("Ltd", "Inc", Obstacle::LockedControl);
    let protection = r#"<w:documentProtection w:edit="readOnly" w:enforcement="1"/>"#;
    File::docx(&paragraph("fixed"), protection).refuses("fixed", "free", Obstacle::Protected);
}

#[test]
fn both_copies_of_a_text_box_change_along_with_their_paragraph() {
    let file = docx(&[&wrap("w:p", &(runs("Outer") + &text_box(&paragraph("Inner"))))]);
    file.edit("Outer\n[text box] Inner", "Outer one\n[text box] Inner two")
        .holds(&(runs("Outer one") + &text_box(&paragraph("Inner two"))));
}

#[test]
fn tracked_changes_read_as_accepted_and_edits_are_tracked() {
    let theirs = wrap(r#"w:ins w:id="1" w:author="Ann""#, &runs("thirty long days"));
    let joined = r#"<w:pPr><w:rPr><w:del w:id="2" w:author="Ann"/></w:rPr></w:pPr>"#;
    let gone = r#"<w:del w:id="3" w:author="Ann"><w:r><w:delText>never </w:delText></w:r></w:del>"#;
    let body = wrap("w:p", &[joined, &runs("Pay "), gone].concat()) + &wrap("w:p", &(runs("in ") + &theirs));
    let file = File::docx(&body, TRACKING);
    assert_eq!(read(&file.bytes, file.kind).unwrap().notes, [Note::TrackingOn, Note::TrackedChanges]);

    let edited = file.edit("long", "short");
    edited.shows("Pay in thirty short days\n").holds(r#"<w:delText xml:space="preserve">long</w:delText></w:r></w:del></w:ins><w:ins w:id="5" w:author="surefile""#);
    assert_eq!(edited.rejected(), "Pay in thirty long days\n");
    // Its own insertion is simply changed.
    assert!(!edited.edit("short", "brief").xml().contains("short"));
    // An untracked edit must outlive the rejection of what is around it.
    File::docx(&body, "").edit("long", "big").holds(&format!("</w:ins>{}<w:ins ", runs("bi")));
}

#[test]
fn equations_and_hidden_text_are_read_as_they_look() {
    let part = |name, text| wrap(name, &format!("<m:r><m:t>{text}</m:t></m:r>"));
    let equation = wrap("m:oMath", &wrap("m:f", &(part("m:num", "a+b") + &part("m:den", "2"))));
    let hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>";
    let file = docx(&[&wrap("w:p", &[&runs("So "), hidden, &equation].concat())]);
    file.shows("So (a+b)/2\n").edit("So", "Thus").holds(hidden);
    file.refuses("/2", "/3", Obstacle::Equation);
}

#[test]
fn slides_are_edited_inside_their_shapes() {
    let file = File::pptx(
        &[
            shape("", &["- Sales /*grew/ fast", "- Costs fell"]),
            shape(r#"<p:ph type="title"/>"#, &["Results"]),
            shape(r#"<p:ph idx="1"/>"#, &[""]),
        ]
        .concat(),
    );
    file.shows("# Slide 1: Results\n- Sales grew fast\n- Costs fell\n[empty placeholder]\n");
    file.edit("Sales grew", "Sales rose").holds(r#"<a:rPr b="1"/><a:t>rose</a:t>"#);
    file.edit("fell", "fell↵a lot\nStaff stayed").holds("<a:br>").shows(
        "# Slide 1: Results\n- Sales grew fast\n- Costs fell↵a lot\n- Staff stayed\n[empty placeholder]\n",
    );
    file.edit("- Sales grew fast\n", "")
        .edit("[empty placeholder]", "Thanks")
        .shows("# Slide 1: Results\n- Costs fell\nThanks\n");
    file.refuses("Results\n- Sales", "Results: Sales", Obstacle::AcrossParts);
    file.refuses("# Slide 1: Results\n", "", Obstacle::Label);
    file.refuses("fell", "fell\n# Slide 2: More", Obstacle::Label);
}
