//! How the time of a hard edit grows from a 1 MB file to a 10 MB one. Run it with `cargo bench -p surefile`.

#![allow(clippy::disallowed_methods, reason = "a benchmark makes its own files")]

use std::process::ExitCode;
use std::time::Instant;

use surefile::{EditRequest, Mode, Settings, Workspace};

/// Ten times the file, and some room for caches and noise.
const MOST_GROWTH: f64 = 16.0;

/// A name, and for a size in bytes, a file and an `old_string`.
type Case = (&'static str, fn(usize) -> (String, String));

const CASES: [Case; 8] = [
    ("a near miss", |size| {
        (code(size), "def step_4000(value, factor):\n    return value * factor + 4000\n".into())
    }),
    ("a miss with only known words", |size| {
        (code(size), "def step_4000(scale, value):\n    return scale * 4000\n".into())
    }),
    ("a repair", |size| {
        (code(size), "  def step_4000(value, scale):\n      return value * scale + 4000\n".into())
    }),
    ("a miss of 5,000 lines", |size| (code(size), code(100_000).replace("+ 900\n", "- 900\n"))),
    ("one enormous line", |size| (code(size).replace('\n', "’"), "step_4000(scale, value):'".into())),
    ("equal lines, ambiguous", |size| (equal(size), "        same(line);\n".repeat(5000))),
    ("equal lines, ragged", |size| (equal(size), "    same(line);\n".repeat(4999) + "  same(line);\n")),
    ("equal lines, exact", |size| (equal(size), "    same(line);\n".repeat(5000))),
];

fn code(size: usize) -> String {
    (0..size / 60)
        .map(|n| format!("def step_{n}(value, scale):\n    return value * scale + {n}\n\n"))
        .collect()
}

fn equal(size: usize) -> String {
    "    same(line);\n".repeat(size / 16)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let settings = Settings::new().with_mode(Mode::Allow).set("read_guard", "off")?;
    let tools = Workspace::builder([dir.path()])
        .settings(settings)
        .state_dir(dir.path().join("state"))
        .build()?
        .tools();
    let mut is_linear = true;
    for (name, make) in CASES {
        let (mut medians, mut outcome) = (Vec::new(), "made");
        for size in [1_000_000, 10_000_000] {
            let (text, old) = make(size);
            std::fs::write(dir.path().join("file"), text)?;
            let mut times: Vec<_> = (0..7)
                .map(|_| {
                    let (request, start) =
                        (EditRequest::new("file", &old, "  gone\n").dry_run(true), Instant::now());
                    outcome = tools.edit(request).map_or_else(|refusal| refusal.code().as_str(), |_| "made");
                    start.elapsed().as_secs_f64() * 1000.0
                })
                .collect();
            times.sort_by(f64::total_cmp);
            medians.push(times[3]);
        }
        let growth = medians[1] / medians[0];
        println!("{name:30} {outcome:10} {:7.1} ms {:7.1} ms  growth {growth:4.1}", medians[0], medians[1]);
        is_linear &= growth <= MOST_GROWTH;
    }
    Ok(if is_linear { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
