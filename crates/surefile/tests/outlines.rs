//! Outlines, symbols and the names above matches, on random source files and under random budgets.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::collections::BTreeMap;
use std::fs;

use surefile::{Content, FileTools, GrepRequest, OutputMode, ReadRequest, Reading, Settings, Workspace};
use surefile_text::estimate_tokens;

/// A Python file in a workspace with a small budget.
struct Case {
    tools: FileTools,
    lines: Vec<String>,
    /// The first and last line of each method, by its full name.
    methods: BTreeMap<String, (u64, u64)>,
    classes: usize,
    max_bytes: usize,
    max_tokens: u64,
    _dir: tempfile::TempDir,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines = Vec::new();
        let mut methods = BTreeMap::new();
        let classes = random.usize(1..12);
        for class in 0..classes {
            let class = format!("Shop{class}{}", "é".repeat(random.usize(..40)));
            lines.push(format!("class {class}:"));
            for method in 0..random.usize(1..6) {
                let first = lines.len() as u64 + 1;
                lines.push(format!("    def run{method}(self, {}):", "a".repeat(random.usize(1..150))));
                for _ in 0..random.usize(1..15) {
                    lines.push(format!("        step({})", "1".repeat(random.usize(..60))));
                }
                methods.insert(format!("{class}.run{method}"), (first, lines.len() as u64));
            }
        }
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().join("app");
        fs::create_dir(&root).unwrap();
        let ending = if random.bool() { "\n" } else { "\r\n" };
        fs::write(root.join("a.py"), lines.join(ending) + ending).unwrap();
        let max_bytes = 300 << random.usize(..5);
        let max_tokens = 100 << random.usize(..7);
        let mut settings = Settings::new().set("dedup", "off").unwrap();
        settings = settings.set("max_bytes", &max_bytes.to_string()).unwrap();
        settings = settings.set("max_tokens", &max_tokens.to_string()).unwrap();
        let workspace = Workspace::builder([root]).settings(settings).state_dir(dir.path().join("state"));
        let tools = workspace.build().unwrap().tools();
        Self { tools, lines, methods, classes, max_bytes, max_tokens, _dir: dir }
    }

    fn read(&self, request: ReadRequest) -> Reading {
        self.checked(self.tools.read(request).unwrap())
    }

    fn checked(&self, reading: Reading) -> Reading {
        let text = reading.text();
        assert!(text.len() <= self.max_bytes, "over {} bytes: {text}", self.max_bytes);
        assert!(estimate_tokens(text) <= self.max_tokens, "over {} tokens: {text}", self.max_tokens);
        reading
    }

    fn text_of(&self, (first, last): (u64, u64)) -> String {
        self.lines[first as usize - 1..last as usize].join("\n") + "\n"
    }
}

fn cases() -> impl Iterator<Item = Case> {
    (0..30).map(Case::new)
}

#[test]
fn the_pages_of_an_outline_have_each_definition_once() {
    for case in cases() {
        let mut found = Vec::new();
        let mut offset = Some(0);
        while let Some(line) = offset {
            let reading = case.read(ReadRequest::new("a.py").outline(true).offset(line as i64));
            let Content::Outline(outline) = reading.content() else { panic!("{}", reading.text()) };
            found.extend(outline.definitions.clone());
            offset = outline.next.as_ref().and_then(|next| next.offset);
        }
        assert_eq!(found.len(), case.classes + case.methods.len());
        for method in found.iter().filter(|definition| definition.depth == 1) {
            assert_eq!(case.methods[&method.name], (method.first_line, method.last_line));
        }
    }
}

#[test]
fn a_symbol_is_shown_whole_or_says_where_it_goes_on() {
    for case in cases() {
        for symbol in case.methods.keys().take(3).map(String::as_str).chain(["run0"]) {
            let reading = case.read(ReadRequest::new("a.py").symbol(symbol));
            let Content::Outline(outline) = reading.content() else { panic!("{}", reading.text()) };
            assert!(reading.text().contains(char::is_numeric), "nothing to go on: {}", reading.text());
            for definition in &outline.definitions {
                let whole = case.text_of(case.methods[&definition.name]);
                if outline.next.is_some() {
                    assert!(whole.starts_with(&definition.text) && reading.text().contains("Next: offset="));
                } else {
                    assert!(definition.text == whole || definition.text.is_empty() && symbol == "run0");
                }
            }
        }
    }
}

#[test]
fn the_outline_under_a_cut_read_loses_no_line() {
    for case in cases() {
        let mut text = String::new();
        let mut request = Some(ReadRequest::new("a.py"));
        while let Some(reading) = request.map(|request| case.read(request)) {
            let Content::Lines(lines) = reading.content() else { panic!("{}", reading.text()) };
            text += &lines.text;
            request = lines.next.as_ref().map(|next| {
                ReadRequest::new("a.py").offset(next.offset.unwrap() as i64).column(next.column.unwrap())
            });
        }
        assert_eq!(text, case.text_of((1, case.lines.len() as u64)));
    }
}

#[test]
fn each_match_has_the_name_of_its_method() {
    for case in cases() {
        let mut count = 0;
        let mut offset = Some(0);
        while let Some(skipped) = offset {
            let request = GrepRequest::new("step").output_mode(OutputMode::Content).offset(skipped);
            let reading = case.checked(case.tools.grep(request).unwrap());
            let Content::Found(found) = reading.content() else { panic!("{}", reading.text()) };
            for line in &found.files[0].lines {
                let (first, last) = case.methods[line.definition.as_ref().unwrap()];
                assert!((first..=last).contains(&line.number));
                count += 1;
            }
            offset = found.next.as_ref().and_then(|next| next.offset);
        }
        assert_eq!(count, case.lines.len() - case.classes - case.methods.len());
    }
}
