//! Outlines of each language, of broken files, and finding definitions by name.

use std::path::Path;

use surefile_syntax::{Heading, Outline, outline, quick_outline};

/// For each sample in `outlines.txt`: its file name, its source and its expected outline.
fn samples() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("outlines.txt").split("\n=== ").skip(1).map(|sample| {
        let (name, rest) = sample.split_once('\n').unwrap();
        let (source, expected) = rest.split_once("\n--- outline\n").unwrap();
        (name, source, expected.trim_end())
    })
}

fn outline_of(name: &str, text: &str) -> Outline {
    outline(Path::new(name), text).unwrap()
}

fn sample(name: &str) -> Outline {
    outline_of(name, samples().find(|sample| sample.0 == name).unwrap().1)
}

#[test]
#[cfg(feature = "grammars")]
fn each_sample_has_its_outline() {
    let mut wrong = String::new();
    for (name, source, expected) in samples() {
        for text in [source.to_owned(), format!("{source}\n")] {
            let outline = outline_of(name, &text);
            let rows =
                Vec::from_iter(outline.definitions().iter().map(|row| format!("{row}  => {}", row.name)));
            if rows.join("\n") != expected {
                wrong += &format!("=== {name}\n{}\n", rows.join("\n"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "these outlines differ from outlines.txt:\n{wrong}");
}

#[test]
fn a_name_is_found_however_it_is_written() {
    let lines = |file: &str, symbol| Vec::from_iter(sample(file).find(symbol).iter().map(|found| found.line));
    for symbol in
        ["Shop.open", "Shop::open", "Shop#open", "Shop.open()", "shop.Open", "def open(self)", " open "]
    {
        assert_eq!(lines("shop.py", symbol), [14], "{symbol}");
    }
    assert_eq!(lines("shop.py", "close"), [18, 27]);
    assert_eq!(lines("Shop.java", "Shop"), [5], "the constructor is inside the class");
    assert_eq!(lines("shop.rs", "Shop"), [8, 12, 24], "the type and its impls");
    for symbol in ["Getting started", "## Getting started", "getting-started", "Guide.Getting started"] {
        assert_eq!(lines("guide.md", symbol), [6], "{symbol}");
    }
    for symbol in ["pen", "Other.open", "", ".", "()"] {
        assert_eq!(lines("shop.py", symbol), [0; 0], "{symbol}");
    }
}

#[test]
fn a_miss_gets_the_nearest_names() {
    assert_eq!(sample("shop.py").suggest("cloze"), ["close", "Shop.close"]);
    assert_eq!(sample("shop.py").suggest("Store.close"), ["Shop.close", "close"]);
    assert_eq!(sample("shop.py").suggest("zebra"), [""; 0]);
}

#[test]
fn a_line_belongs_to_the_innermost_definition() {
    let outline = sample("shop.py");
    let name = |line| outline.enclosing(line).map(|found| found.name.as_str());
    assert_eq!(
        [1, 13, 17, 23, 24, 25].map(name),
        [None, Some("Shop.open"), Some("Shop"), Some("Shop.close.lock"), Some("Shop.close"), None]
    );
}

#[test]
fn a_section_ends_at_the_next_heading_of_its_level() {
    let heading = |level, title: &str, line| Heading { level, title: title.into(), line };
    let outline =
        Outline::from_headings([heading(2, "A", 1), heading(4, "B\x1B\n", 3), heading(1, "C", 7)], 9);
    let rows = Vec::from_iter(outline.definitions().iter().map(ToString::to_string));
    assert_eq!(rows, ["1-6 ## A", "  3-6 #### B", "7-9 # C"]);
}

#[test]
fn a_file_that_is_too_large_or_too_deep_to_parse_is_outlined_by_its_layout() {
    let large = "class A:\n    def f(self):\n        pass\n".repeat(30_000);
    assert_eq!(outline_of("a.py", &large).definitions()[59_999].to_string(), "  89999-90000 def f(self)");
    let stairs = String::from_iter((0..600).map(|depth| format!("{}def f():\n", " ".repeat(depth))));
    assert_eq!(outline_of("a.py", &stairs).definitions()[1].to_string(), "  2-600 def f()");
    for name in ["a.js", "a.json", "a.rs", "a.c", "a.yaml"] {
        assert!(outline_of(name, &"{[(".repeat(5000)).definitions().is_empty(), "{name}");
    }
}

#[test]
fn any_damage_gives_an_outline_that_is_in_order_and_within_the_file() {
    let pieces = Vec::from_iter(
        "\n|\n| |    |\t|\r|\\|\"|'|\"\"\"|r#\"|R\"(|`|(|)|[|]|{|}|<|>|<<A|#|#define |//|/*|*/|/|:|,|;|=|- |é|\u{A0}|\0|operator|@".split('|'),
    );
    let mut random = fastrand::Rng::with_seed(11);
    for (name, source, _) in samples() {
        for _ in 0..150 {
            let mut text = source.to_owned();
            for _ in 0..random.usize(1..6) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + [0, 0, 1, 5, 500][random.usize(..5)]);
                text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
            }
            let line_count = text.split('\n').count() as u64;
            for outline in [outline_of(name, &text), quick_outline(Path::new(name), &text).unwrap()] {
                assert!(outline.definitions().is_sorted_by_key(|found| *found.lines.start()), "{text}");
                for found in outline.definitions() {
                    assert!(
                        found.lines.contains(&found.line) && *found.lines.end() <= line_count,
                        "{found}\n{text}"
                    );
                    assert!(!found.to_string().contains(char::is_control), "{found:?}");
                }
            }
        }
    }
}
