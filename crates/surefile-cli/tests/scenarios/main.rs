//! Scenarios as data. Each runs through the library, the command line, MCP, and the typed methods of Python
//! and Node.js.
//!
//! A file in `cases/` holds scenarios, each under a line `=== its name`. Strings are quoted, with `\n`, `\r`,
//! `\t`, `\xFF` and `\u{2019}`; `"ab"*3` repeats; `+` joins; `$ROOT` is the root's path.
//!
//! | line | meaning |
//! |---|---|
//! | `unix` | the scenario needs names or modes that Windows does not have, and is skipped there, with a line that says so |
//! | `set KEY=VALUE` | a setting; before the first call |
//! | `file PATH BYTES [ENCODING]` | write a file from outside, under its old modification time |
//! | `lines PATH N` | the same, with the lines `line 1.` to `line N.` |
//! | `seen PATH BYTES [ENCODING]` | `file`, then a `read` |
//! | `symlink PATH TARGET`, `hardlink PATH TARGET`, `mode PATH OCTAL`, `remove PATH`, `touch PATH` | as in a shell |
//! | `read PATH`, `edit PATH OLD NEW`, `write PATH CONTENT`, `call TOOL JSON` | a call; then `name=value`s, and `=> CODE` if it is refused |
//! | `glob PATTERN`, `grep PATTERN`, `editor COMMAND PATH`, `patch SECTIONS` | the same, for the other tools |
//! | `reply TEXT`, `says TEXT…`, `hides TEXT…` | about the last reply |
//! | `holds PATH BYTES [ENCODING]`, `tree PATH…` | about the files |
//!
//! Besides, every reply must fit its budget, a refusal must change nothing, and no call may leave litter.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

mod drivers;
mod script;
mod world;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use drivers::Face;

fn run_all(face: Face) {
    let mut failures = Vec::new();
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/cases")).unwrap() {
        let path = entry.unwrap().path();
        for scenario in script::parse(&std::fs::read_to_string(&path).unwrap()) {
            if let Some(reason) = reason_to_skip(&scenario) {
                report(format_args!("skipped: scenario \"{}\" ({face:?}): {reason}", scenario.name));
                continue;
            }
            count += 1;
            let mut world = world::World::new(face);
            // A panic fails only its own scenario. Its message has been printed.
            let mut run = |source| {
                catch_unwind(AssertUnwindSafe(|| world.run(source)))
                    .unwrap_or_else(|_| Err("it panicked".into()))
            };
            let failed =
                scenario.steps.iter().find_map(|step| run(&step.source).err().map(|error| (step, error)));
            if let Some((step, error)) = failed {
                failures.push(format!(
                    "{}:{} ({})\n  {}\n  {error}",
                    path.display(),
                    step.line,
                    scenario.name,
                    step.source
                ));
            }
        }
    }
    report(format_args!("scenarios ({face:?}): {} of {count} passed", count - failures.len()));
    assert!(count > 0, "no scenario was found");
    assert!(failures.is_empty(), "{} of {count} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

fn reason_to_skip(scenario: &script::Scenario) -> Option<&'static str> {
    let has_step = |word| scenario.steps.iter().any(|step| step.source.split(' ').next() == Some(word));
    if cfg!(windows) && has_step("unix") {
        Some("it needs names or modes that only Unix has")
    } else if has_step("symlink") && !world::can_make_symlinks() {
        Some("symbolic links cannot be made here")
    } else {
        None
    }
}

/// Prints a line even if the test passes. The test harness would hide the output of `eprintln!`.
fn report(line: std::fmt::Arguments<'_>) {
    std::io::stderr().write_all(format!("\n{line}\n").as_bytes()).unwrap();
}

#[test]
fn through_the_library() {
    run_all(Face::Library);
}

#[test]
fn through_the_command_line() {
    run_all(Face::CommandLine);
}

#[test]
fn through_mcp() {
    run_all(Face::Mcp);
}

#[test]
#[ignore = "it needs the Python package, which scripts/test builds before it runs this"]
fn through_python() {
    run_all(Face::Python);
}

#[test]
#[ignore = "it needs the npm package, which scripts/test builds before it runs this"]
fn through_node() {
    run_all(Face::Node);
}
