//! Reading and placing patches. The input is a patch, a file's text, and another text for it.

use surefile_text::patch::{Chunk, Misfit, Operation, Section, parse, parse_chunks, parse_content, place};
use surefile_text::{Document, Encoding, Passage, Tolerance, Verdict, git_diff};

use crate::{replaced, texts};

/// Whether the patch changed the text.
pub fn check(input: &[u8]) -> bool {
    let [patch, text, other] = texts(input);
    a_diff_gives_the_new_text_or_is_ambiguous(&text, &other);
    let whole = parse(&patch);
    let bare = parse_chunks(&patch);
    let content = parse_content(&patch);
    for malformed in [whole.as_ref().err(), bare.as_ref().err(), content.as_ref().err()].into_iter().flatten()
    {
        let line = patch.split('\n').nth(malformed.line - 1).unwrap();
        assert!(line.contains(&malformed.text), "{malformed:?}");
    }
    let mut updates = Vec::from_iter(bare);
    if let Ok(sections) = whole {
        let plain = written(&sections);
        assert_eq!(parse(&plain).map(without_layout), Ok(without_layout(sections.clone())));
        updates.extend(sections.into_iter().filter_map(|section| match section.operation {
            Operation::Update { chunks, .. } => Some(chunks),
            _ => None,
        }));
    }
    let document = Document::new(text.into_bytes(), Encoding::Utf8);
    updates.iter().filter(|chunks| only_their_lines_change(&document, chunks)).count() > 0
}

fn a_diff_gives_the_new_text_or_is_ambiguous(old: &str, new: &str) {
    // A diff of text has no way to name a line's ending.
    let [old, new] = [old, new].map(|text| format!("{}\n", text.replace(['\r', '\u{FEFF}'], "")));
    let diff = git_diff(&old, &Passage::between(&old, &new), 1 + old.len() % 3, usize::MAX);
    assert_eq!(diff.is_empty(), old == new);
    if old != new {
        let document = Document::new(old.clone().into_bytes(), Encoding::Utf8);
        match place(&document, document.text(), &parse_chunks(&diff).unwrap(), Some(Tolerance::default())) {
            Ok(placed) => assert_eq!(replaced(&old, &placed.replacements), new, "{diff}"),
            Err((_, Misfit::Judged(Verdict::Ambiguous { .. }))) => {}
            Err(misfit) => panic!("{misfit:?}\n{diff}"),
        }
    }
}

fn only_their_lines_change(document: &Document, chunks: &[Chunk]) -> bool {
    let text = document.text();
    let results = [None, Some(Tolerance::default())].map(|tolerance| {
        let placed = place(document, document.text(), chunks, tolerance).ok()?;
        assert!(placed.places.is_sorted_by(|a, b| a.end <= b.start || b.is_empty()), "{placed:?}");
        assert!(placed.places.iter().all(|place| text.get(place.clone()).is_some()), "{placed:?}");
        document.splices(&placed.replacements).unwrap();
        Some(replaced(text, &placed.replacements))
    });
    let [Some(exact), _] = &results else { return false };

    // Counting lines needs no second way to find a chunk's place. A last line that is blank has no ending to count.
    let lines = |texts: Vec<&str>| {
        let lines = texts.into_iter().flat_map(|text| text.split('\n'));
        let lines = lines.map(|line| line.replace(['\r', '\u{FEFF}'], "")).filter(|line| !line.is_empty());
        let mut lines = Vec::from_iter(lines);
        lines.sort();
        lines
    };
    if document.form().cr_lines {
        return false;
    }
    assert_eq!(
        lines(chunks.iter().map(|chunk| &*chunk.old).chain([&**exact]).collect()),
        lines(chunks.iter().map(|chunk| &*chunk.new).chain([text]).collect()),
    );
    exact != text
}

fn written(sections: &[Section]) -> String {
    let signed =
        |sign, text: &str| String::from_iter(text.split_inclusive('\n').flat_map(|line| [sign, line]));
    let mut patch = String::from("*** Begin Patch\n");
    for Section { path, operation } in sections {
        match operation {
            Operation::Add(content) => patch += &format!("*** Add File: {path}\n{}", signed("+", content)),
            Operation::Delete => patch += &format!("*** Delete File: {path}\n"),
            Operation::Update { chunks, destination } => {
                patch += &format!("*** Update File: {path}\n");
                patch.extend(destination.iter().map(|path| format!("*** Move to: {path}\n")));
                for chunk in chunks {
                    patch += "@@\n";
                    patch.extend(chunk.anchors.iter().map(|anchor| format!("@@ -1 +1 @@ {anchor}\n")));
                    patch.extend([signed("-", &chunk.old), signed("+", &chunk.new)]);
                    patch.extend(chunk.is_at_end.then_some("*** End of File\n"));
                }
            }
        }
    }
    patch + "*** End Patch\n"
}

fn without_layout(mut sections: Vec<Section>) -> Vec<Section> {
    for section in &mut sections {
        if let Operation::Update { chunks, .. } = &mut section.operation {
            for chunk in chunks {
                (chunk.line, chunk.changes, chunk.unsigned) = Default::default();
            }
        }
    }
    sections
}
