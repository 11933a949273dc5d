//! Measures outlines on real source files, whose paths are read from standard input, one per line.
//!
//! For each language it prints the time of outlining relative to that of parsing alone. It then damages each file by
//! deleting one bracket or quote, and prints how many of the intact file's definitions keep their names and lines.
//! With `--print` it prints the outlines instead, and with `--differences` also what the damage changed.

#![allow(clippy::disallowed_methods, reason = "this is not part of the product")]

use std::collections::{BTreeMap, HashSet};
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use surefile_syntax::{Language, Tree, outline};

#[derive(Default)]
struct Totals {
    files: usize,
    bytes: usize,
    parsing: Duration,
    outlining: Duration,
    definitions: usize,
    kept: usize,
    invented: usize,
}

fn main() {
    let mode = std::env::args().nth(1).unwrap_or_default();
    let mut totals = BTreeMap::<String, Totals>::new();
    for name in std::io::stdin().lines().map_while(Result::ok) {
        let path = Path::new(&name);
        let Some((language, text)) = Language::of(path).zip(std::fs::read_to_string(path).ok()) else {
            continue;
        };
        let text = text.replace("\r\n", "\n");
        if mode == "--print" {
            println!("== {name}");
            outline(path, &text)
                .unwrap()
                .definitions()
                .iter()
                .for_each(|row| println!("{row}  [{}]", row.name));
            continue;
        }
        let total = totals.entry(format!("{language:?}")).or_default();
        total.files += 1;
        total.bytes += text.len();
        total.parsing += fastest(|| Tree::parse(language, &text, Instant::now() + Duration::from_secs(60)));
        total.outlining += fastest(|| outline(path, &text));

        let Some((damaged, line)) = damage(&text) else { continue };
        let (before, after) = (entries(path, &text), entries(path, &damaged));
        total.definitions += before.len();
        total.kept += before.intersection(&after).count();
        total.invented += after.difference(&before).count();
        if mode == "--differences" && before != after {
            let lost = Vec::from_iter(before.difference(&after));
            let new = Vec::from_iter(after.difference(&before));
            println!(
                "{} {name}:{line} lost {:?} new {:?}",
                lost.len(),
                &lost[..lost.len().min(3)],
                &new[..new.len().min(3)]
            );
        }
    }
    for (language, Totals { files, bytes, parsing, outlining, definitions, kept, invented }) in totals {
        let percent = |count: usize| 100.0 * count as f64 / definitions.max(1) as f64;
        println!(
            "{language}: {files} files, {} KB, parsed in {:.1} ms, outlined in {:.2} x that; after damage {:.1}% of {definitions} kept, {:.1}% wrong",
            bytes / 1000,
            parsing.as_secs_f64() * 1000.0,
            outlining.as_secs_f64() / parsing.as_secs_f64(),
            percent(kept),
            percent(invented),
        );
    }
}

fn fastest<T>(work: impl Fn() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        drop(black_box(work()));
        start.elapsed()
    };
    (0..3).map(time).min().unwrap_or_default()
}

/// The text with a space for one bracket or quote, and that line's number. The choice is seeded by the text's length.
fn damage(text: &str) -> Option<(String, usize)> {
    let places = Vec::from_iter(text.match_indices(['(', ')', '{', '}', '[', ']', '"']).map(|(at, _)| at));
    let at = fastrand::Rng::with_seed(text.len() as u64).choice(places)?;
    Some((format!("{} {}", &text[..at], &text[at + 1..]), text[..at].matches('\n').count() + 1))
}

fn entries(path: &Path, text: &str) -> HashSet<String> {
    let outline = outline(path, text).unwrap();
    outline
        .definitions()
        .iter()
        .map(|definition| format!("{} {:?}", definition.name, definition.lines))
        .collect()
}
