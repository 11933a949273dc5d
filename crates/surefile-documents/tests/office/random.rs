//! Seeded random edits of random documents.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;

const WORDS: [&str; 8] = ["the", "red", "fox", "naïve", "蜀道", "R&amp;D", "jumps", "over"];
const NEW_TEXTS: [&str; 12] =
    ["", "", "X", "the owl", "a<&>b", "one\ntwo", "\n", " ", "t\tu↵v", "\n\nend\n", "\n- dot", "\n# Head\n"];

fn words(random: &mut Rng) -> String {
    let run = |_| format!("{}{} ", ["", "", "*"][random.usize(..3)], random.choice(WORDS).unwrap());
    (0..3).map(run).collect::<Vec<_>>().join("/")
}

fn inline(random: &mut Rng) -> String {
    let text = words(random);
    let id = random.u32(100..);
    match random.u8(..24) {
        0 => wrap("w:hyperlink", &runs(&text)),
        1 => wrap(&format!(r#"w:ins w:id="{id}" w:author="Ann""#), &runs(&text)),
        2 => wrap(&format!(r#"w:del w:id="{id}" w:author="Ann""#), "<w:r><w:delText>old</w:delText></w:r>"),
        3 => field("PAGE", "7"),
        4 => field("HYPERLINK x", &text),
        5 => control("", &runs(&text)),
        6 => PICTURE.to_owned(),
        7 => format!("\n  <w:bookmarkStart w:id=\"{id}\"/><w:r/>"),
        8 => "<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/></w:r>".to_owned(),
        _ => runs(&text),
    }
}

fn block(random: &mut Rng) -> String {
    let text = words(random);
    let content = inline(random) + &inline(random);
    match random.u8(..14) {
        0 => "<w:p/>".to_owned(),
        1 => wrap("w:p", &(HEADING.to_owned() + &content)),
        2 => item(1, 0, &text) + &item(1, 1, &words(random)),
        3 => item(2, 0, &text) + &item(2, 0, &words(random)),
        4 => table(&[&[&text, ""], &["x", &words(random)], &["y", "z"]]) + &paragraph("after"),
        5 => control("", &wrap("w:p", &content)),
        6 => wrap("w:p", &format!("<w:pPr><w:sectPr/></w:pPr>{content}")),
        _ => wrap("w:p", &content),
    }
}

/// The text without markers, blank lines and the spaces in tables, none of which an edit decides alone.
fn essence(text: &str) -> Vec<String> {
    let text = text.replace("[empty placeholder]", "").replace("# Slide 1:", "").replace(['¶', '|'], "\n");
    let is_marker = |sign: char| matches!(sign, '#' | '-' | '.' | '0'..='9' | ' ');
    let lines = text.lines().map(|line| line.trim_start_matches(is_marker).trim_end().to_owned());
    lines.filter(|line| !line.is_empty()).collect()
}

#[test]
fn an_edit_gives_the_text_that_was_asked_for_and_a_tracked_one_can_be_rejected() {
    let mut made = 0;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let is_tracked = seed % 3 == 1;
        let original = if seed % 3 == 2 {
            let [title, first, second, third] = std::array::from_fn(|_| words(random));
            let body = shape("", &[&format!("- {first}"), "", &format!("- {second}")]);
            File::pptx(&[shape(r#"<p:ph type="title"/>"#, &[&title]), body, shape("", &[&third])].concat())
        } else {
            File::docx(
                &(0..4).map(|_| block(random)).collect::<String>(),
                if is_tracked { TRACKING } else { "" },
            )
        };
        let mut file = original.clone();
        for _ in 0..4 {
            let text = file.text().unwrap();
            let mut start = text.floor_char_boundary(random.usize(..=text.len()));
            let mut end = text.floor_char_boundary(start + random.choice([0, 1, 5, 20, 60]).unwrap());
            if random.u8(..4) == 0 {
                start = text[..start].rfind('\n').map_or(0, |at| at + 1);
                end = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
            }
            let new = random.choice(NEW_TEXTS).unwrap();
            let case = format!(
                "seed {seed}: {:?} -> {new:?} after {:?}\n{}",
                &text[start..end],
                &text[..start],
                file.xml()
            );
            file = match file.replace(start..end, new) {
                Ok(edited) => edited,
                Err(EditError::Refused { obstacle, .. }) if obstacle != Obstacle::Unverified => continue,
                Err(error) => panic!("{error:?}: {case}"),
            };
            made += 1;
            let xml = file.xml();
            assert_eq!(
                essence(&file.text().unwrap()),
                essence(&[&text[..start], new, &text[end..]].concat()),
                "{case}\n{xml}"
            );
            let ids: Vec<&str> =
                xml.split("w:id=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
            assert_eq!(ids.len(), ids.iter().collect::<HashSet<_>>().len(), "{case}\n{xml}");
            assert_eq!(xml.matches("\"begin\"").count(), xml.matches("\"end\"").count(), "{case}\n{xml}");
            if is_tracked {
                let without_markers =
                    |text: &str| text.lines().map(|line| essence(line).concat()).collect::<Vec<_>>();
                assert_eq!(
                    without_markers(&file.rejected()),
                    without_markers(&original.text().unwrap()),
                    "{case}\n{xml}"
                );
            }
        }
    }
    assert!(made > 400, "only {made} edits were made");
}
