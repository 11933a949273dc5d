//! Seeded properties of patches, on texts of so few different lines that chunks often fit twice.

use fastrand::Rng;
use surefile_text::patch::{Misfit, parse, parse_chunks, place};
use surefile_text::{Document, Encoding, Passage, Replacement, Tolerance, Verdict, git_diff};

const LINES: [&str; 9] = ["a", "b", "    a", "", "}", "é ", "c d", "*** End Patch", "@@ a"];

fn lines(random: &mut Rng, most: usize) -> Vec<&'static str> {
    (0..random.usize(1..most)).map(|_| LINES[random.usize(..LINES.len())]).collect()
}

fn applied(text: &str, diff: &str) -> Result<String, Misfit> {
    let document = Document::new(text.into(), Encoding::Utf8);
    let chunks = parse_chunks(diff).map_err(|_| Misfit::Judged(Verdict::Nothing))?;
    let placed = place(&document, document.text(), &chunks, Some(Tolerance::default()))
        .map_err(|(_, misfit)| misfit)?;
    let splices = document.splices(&placed.replacements).unwrap();
    assert_eq!(
        Passage::around(document.text(), &placed.replacements).is_empty(),
        placed.replacements.is_empty()
    );
    assert!(placed.places.iter().all(|place| document.text().get(place.clone()).is_some()));
    let bytes = splices.apply(text.into());
    assert_eq!(
        surefile_text::with_lf(str::from_utf8(&bytes).unwrap()),
        Replacement::apply(&placed.replacements, document.text())
    );
    Ok(String::from_utf8(bytes).unwrap())
}

#[test]
fn a_diff_gives_the_new_text_or_is_ambiguous() {
    let (mut random, mut exact) = (Rng::with_seed(7), 0);
    for _ in 0..3000 {
        let old = [&["first"], &lines(&mut random, 30)[..], &["last"]].concat();
        let mut new = old.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=new.len());
            let end = (at + random.usize(..3)).min(new.len());
            new.splice(at..end, lines(&mut random, 4).into_iter().skip(1));
        }
        let [ended_old, ended_new] = [&old, &new].map(|lines| lines.join("\n") + "\n");
        let diff =
            git_diff(&ended_old, &Passage::between(&ended_old, &ended_new), random.usize(1..4), usize::MAX);
        if diff.is_empty() || new.is_empty() {
            continue;
        }
        let (ending, is_ended) = (["\n", "\r\n"][random.usize(..2)], random.bool());
        let [old, new] = [old, new].map(|lines| lines.join(ending) + if is_ended { ending } else { "" });
        match applied(&old, &diff) {
            Err(Misfit::Judged(Verdict::Ambiguous { .. })) => {}
            result => {
                assert_eq!(result.unwrap(), new, "{old:?}\n{diff}");
                exact += 1;
            }
        }
    }
    assert!(exact > 2000, "{exact}");
}

#[test]
fn no_jumble_of_lines_panics() {
    const MARKERS: [&str; 8] = [
        "@@",
        "@@ a",
        "@@ }",
        "@@ é",
        "*** End of File",
        "*** Add File: x",
        "*** Update File: x",
        "*** Move to: y",
    ];
    let (mut random, mut applied_count) = (Rng::with_seed(8), 0);
    for _ in 0..20_000 {
        let text = lines(&mut random, 9).join("\n") + ["", "\n"][random.usize(..2)];
        let mut diff = String::new();
        for line in lines(&mut random, 6) {
            match random.usize(..8) {
                0 => diff += MARKERS[random.usize(..MARKERS.len())],
                1 => diff += MARKERS[random.usize(..4)],
                sign => diff.extend([["+", "+", "-", "-", " ", "  "][sign - 2], line]),
            }
            diff.push('\n');
        }
        applied_count += usize::from(applied(&text, &diff).is_ok());
        if let Err(malformed) = parse(&format!("*** Begin Patch\n*** Update File: x\n{diff}*** End Patch")) {
            assert!(malformed.line <= diff.lines().count() + 3);
        }
    }
    assert!(applied_count > 1000, "{applied_count}");
}

#[test]
fn space_at_the_end_of_an_anchor_is_no_part_of_it() {
    for opener in ["@@ fn a()  ", "@@ fn a()   @@", "@@ -1 +1 @@ fn a() "] {
        assert_eq!(parse_chunks(&format!("{opener}\n-b\n+c\n")).unwrap()[0].anchors, ["fn a()"]);
    }
}
