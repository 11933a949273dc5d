//! Seeded properties of tolerant matching, through the whole engine, over every encoding and line ending.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::fs;

use fastrand::Rng;
use surefile::{Code, EditRequest, Mode, Settings, Workspace};
use surefile_text::{Encoding, Target, encode_new};

const ENCODINGS: [&str; 10] = [
    "utf-8",
    "utf-8-bom",
    "utf-16le",
    "utf-16be",
    "utf-32le",
    "windows-1252",
    "gbk",
    "shift_jis",
    "big5",
    "euc-kr",
];
const ENDINGS: [&[&str]; 4] = [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"]];

/// What a model may do to both strings of an edit.
type Slip = fn(&str) -> String;

const SLIPS: [(&str, Slip); 13] = [
    ("straight quotes", |text| text.replace(['“', '”'], "\"").replace('’', "'")),
    ("long dashes", |text| text.replace('-', "–")),
    ("no-break spaces", |text| text.replace(" =", "\u{A0}=")),
    ("decomposed", |text| text.replace('é', "e\u{301}")),
    ("trailing spaces dropped", |text| each_line(text, |line| line.trim_end().into())),
    ("blank lines dropped", |text| text.replace("\n\n", "\n")),
    ("deeper", |text| {
        each_line(text, |line| if line.is_empty() { String::new() } else { format!("   {line}") })
    }),
    ("shallower", |text| each_line(text, |line| line.replacen("    ", "", 1))),
    ("tabs", |text| text.replace("    ", "\t")),
    ("entities", |text| text.replace('<', "&lt;")),
    ("literal newlines", |text| text.replace('\n', "\\n")),
    ("escapes", |text| text.replace('“', "\\u201c")),
    ("line numbers", |text| {
        text.lines().zip(7..).map(|(line, number)| format!("{number}\t{line}\n")).collect()
    }),
];

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

struct Lab {
    workspace: Workspace,
    dir: tempfile::TempDir,
}

impl Lab {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let encodings = ENCODINGS.map(|label| format!("'*.{label}' = '{label}'")).join(", ");
        let settings = [("read_guard", "off"), ("sync", "false"), ("encodings", &format!("{{{encodings}}}"))];
        let settings = settings
            .iter()
            .fold(Settings::new().with_mode(Mode::Allow), |all, (key, value)| all.set(key, value).unwrap());
        Self {
            workspace: Workspace::builder([dir.path()])
                .settings(settings)
                .state_dir(dir.path().join("state"))
                .build()
                .unwrap(),
            dir,
        }
    }

    /// The file after a fresh agent's edit. A refusal must have changed nothing.
    fn edit(&self, label: &str, before: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Code> {
        let path = self.dir.path().join(format!("file.{label}"));
        fs::write(&path, before).unwrap();
        let result = self.workspace.tools().edit(EditRequest::new(&path, old, new));
        let after = fs::read(&path).unwrap();
        assert!(result.is_ok() || after == before);
        result.map(|_| after).map_err(|refusal| refusal.code())
    }
}

/// The lines as stored, with the endings in turn. `first` is the index of the first line in the file.
fn stored(label: &str, endings: &[&str], lines: &[String], first: usize) -> Vec<u8> {
    let text: String = lines
        .iter()
        .zip(first..)
        .flat_map(|(line, index)| [line.as_str(), endings[index % endings.len()]])
        .collect();
    let (encoding, bom) = Encoding::for_label(label).unwrap();
    encode_new(&text, Target { encoding: Some((encoding, bom && first == 0)), crlf: None }).unwrap()
}

/// Indented lines, each with its own name, that have something for every slip to change.
fn lines(random: &mut Rng, label: &str, count: usize) -> Vec<String> {
    let letter = if label.starts_with("utf") || label.starts_with("windows") { "é" } else { "中" };
    let mut lines = Vec::new();
    for n in 0..count {
        let (indent, trailing) = ("    ".repeat(random.usize(1..4)), " ".repeat(random.usize(..3)));
        lines.push(format!("{indent}name_{n} = “{letter}’s” < a-b;{trailing}"));
        lines.extend((random.u8(..4) == 0).then(String::new));
    }
    lines
}

#[test]
fn a_slip_gives_the_same_file_as_the_exact_call_and_touches_nothing_else() {
    let (lab, mut random) = (Lab::new(), Rng::with_seed(11));
    for (label, endings) in ENCODINGS.into_iter().flat_map(|label| ENDINGS.map(|endings| (label, endings))) {
        // Each slip alone, and then some together, in the order in which they can happen.
        let mut sets: Vec<Vec<usize>> = (0..SLIPS.len()).map(|index| vec![index]).collect();
        sets.extend(
            (0..6).map(|_| {
                vec![random.usize(..4), random.usize(4..6), random.usize(6..9), random.usize(9..13)]
            }),
        );
        for set in sets {
            let lines = lines(&mut random, label, 9);
            let at = |name: &str| lines.iter().position(|line| line.contains(name)).unwrap();
            let (first, end) = (at("name_3"), at("name_5") + 1);
            let old = lines[first..end].join("\n") + "\n";
            let new = match random.u8(..3) {
                0 => old.replace("name_4", "other"),
                1 => format!("{old}        added(1);\n"),
                _ => old.replace("name_3", "first").replace("name_5 =", "last.x ="),
            };
            let before = stored(label, endings, &lines, 0);
            let exact = lab.edit(label, &before, &old, &new).unwrap();
            assert!(exact.starts_with(&stored(label, endings, &lines[..first], 0)));
            assert!(exact.ends_with(&stored(label, endings, &lines[end..], end)));

            let [old, new] =
                [old, new].map(|text| set.iter().fold(text, |text, &index| SLIPS[index].1(&text)));
            let names: Vec<_> = set.iter().map(|&index| SLIPS[index].0).collect();
            assert_eq!(
                lab.edit(label, &before, &old, &new),
                Ok(exact),
                "{label} {endings:?} {names:?}\n{old}\n{new}"
            );
        }
    }
}

/// Counts places the slow way: runs of whole lines that are equal but for quotes, blanks and one shift.
fn possible_places(lines: &[String], old: &[String]) -> usize {
    let shape = |lines: &[String]| -> Vec<(usize, String)> {
        let inked = lines.iter().filter(|line| !line.trim().is_empty());
        inked.map(|line| (line.len() - line.trim_start().len(), line.trim().replace('’', "'"))).collect()
    };
    let (lines, old) = (shape(lines), shape(old));
    let fits = |run: &[(usize, String)]| {
        let pairs = || run.iter().zip(&old);
        let is_uniform = pairs().all(|(found, sent)| found.0 + old[0].0 == sent.0 + run[0].0);
        let starts_within_the_indentation =
            run[0].0 >= old[0].0 && pairs().skip(1).all(|(found, sent)| found.0 == sent.0);
        pairs().all(|(found, sent)| found.1 == sent.1) && (is_uniform || starts_within_the_indentation)
    };
    lines.windows(old.len()).filter(|run| fits(run)).count()
}

#[test]
fn an_accepted_edit_has_exactly_one_possible_place() {
    let (lab, mut random) = (Lab::new(), Rng::with_seed(12));
    let mut outcomes = [0; 3];
    for round in 0..1500 {
        let (label, endings) =
            (ENCODINGS[round % ENCODINGS.len()], ENDINGS[round / ENCODINGS.len() % ENDINGS.len()]);
        let mut drawn = |count: usize, words: &[&str]| -> Vec<String> {
            let line = |_| {
                format!(
                    "{}{}{}",
                    "  ".repeat(random.usize(..2)),
                    words[random.usize(..words.len())],
                    " ".repeat(random.usize(..2))
                )
            };
            (0..count).map(line).collect()
        };
        let (lines, sent) =
            (drawn(10, &["<a>", "<’>", "<'>", "<b>", ""]), drawn(2 + round % 2, &["<a>", "<'>", "<b>"]));
        let (text, old) = (lines.join("\n") + "\n", sent.join("\n") + "\n");
        let exact = (0..text.len()).filter(|&at| text.as_bytes()[at..].starts_with(old.as_bytes())).count();
        let places = if exact > 0 { exact } else { possible_places(&lines, &sent) };
        let result =
            lab.edit(label, &stored(label, endings, &lines, 0), &old, &old.replacen('<', "[", 1)).map(drop);
        assert_eq!(
            result,
            [Err(Code::NoMatch), Ok(()), Err(Code::Ambiguous)][places.min(2)],
            "{text:?} {old:?}"
        );
        outcomes[places.min(2)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 30), "{outcomes:?}");
}

#[test]
fn no_mixture_of_odd_text_panics_or_reaches_past_its_place() {
    let (lab, mut random) = (Lab::new(), Rng::with_seed(13));
    let parts = [
        "a", "b", "é", "e\u{301}", "\u{301}", "’", "'", "\"", " ", "\u{A0}", "\t", "\n", "\n", "\r", "\\n",
        "&lt;", "<", "1\t", "\\u00e9", "한", "`",
    ];
    let mut accepted = 0;
    for _ in 0..4000 {
        let mut draw = |most: usize| {
            (0..random.usize(1..most)).map(|_| parts[random.usize(..parts.len())]).collect::<String>()
        };
        let (text, old, new) = (format!("HEAD\n{}\nTAIL", draw(25)), draw(5), draw(5));
        if let Ok(after) = lab.edit("utf-8", text.as_bytes(), &old, &new) {
            assert!(after.starts_with(b"HEAD") && after.ends_with(b"TAIL"), "{text:?} {old:?} {new:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 200);
}
