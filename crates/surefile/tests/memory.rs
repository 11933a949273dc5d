//! A change of a large file holds one copy of it in memory, whatever its line endings.
//!
//! The allocator counts for the whole process, so this file has only one test.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::alloc::System;

use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use surefile::{Mode, Reply, Settings, Workspace};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn changing_a_large_file_takes_one_copy_of_it() {
    let edit = |old: &str, new: &str| json!({"file_path": "a.txt", "old_string": old, "new_string": new});
    let patch = "*** Begin Patch\n*** Update File: a.txt\n-third\n+3rd\n*** End Patch";
    let calls = [
        ("edit", edit("first", "1st"), true),
        // Text beyond ASCII has the encoding looked up.
        ("edit", edit("1st", "première"), true),
        ("edit", edit("première", "第一"), true),
        ("multi_edit", json!({"edits": [edit("second", "2nd"), edit("2nd", "two")]}), true),
        ("apply_patch", json!({"input": patch}), true),
        // The refusal names the lines that were not shown.
        ("write", json!({"file_path": "a.txt", "content": "x"}), false),
    ];
    for ending in ["\n", "\r\n"] {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().join("root");
        std::fs::create_dir(&root).unwrap();
        let filler = format!("{}{ending}", "filler ".repeat(30)).repeat(48_000);
        let len = filler.len();
        std::fs::write(root.join("a.txt"), ["first", "second", "third", &filler].join(ending)).unwrap();
        drop(filler);
        let builder = Workspace::builder([root]).state_dir(dir.path().join("state"));
        let tools = builder.settings(Settings::new().with_mode(Mode::Allow)).build().unwrap().tools();
        tools.call("read", json!({"file_path": "a.txt", "limit": 3}));

        for (tool, arguments, is_made) in &calls {
            let region = Region::new(ALLOCATOR);
            let reply = tools.call(tool, arguments.clone());
            assert_eq!(matches!(reply, Reply::Change(_)), *is_made, "{reply:?}");
            let taken = region.change().bytes_allocated;
            assert!(
                taken > len / 2 && taken < len * 3 / 2,
                "{tool} {arguments} took {taken} bytes for {len}, with {ending:?}"
            );
        }
    }
}
