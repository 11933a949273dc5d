//! Each folder of `src` may import only from the folders before it in `LAYERS`.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 12] = [
    "base", "disk", "config", "access", "format", "store", "change", "txn", "commit", "reply", "tools", "api",
];

#[test]
#[expect(clippy::disallowed_methods, reason = "it reads the crate's own source")]
fn layers_import_one_way() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    let mut files_checked = 0;
    let mut pending = vec![src.clone()];
    while let Some(path) = pending.pop() {
        let relative = path.strip_prefix(&src).unwrap();
        if relative == "lib.rs" || relative == "tests" {
            continue;
        }
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let source = fs::read_to_string(&path).unwrap();
            let imports = forbidden_imports(relative, &source);
            faults.extend(imports.iter().map(|import| format!("{}: {import}", relative.display())));
            files_checked += 1;
        }
    }
    assert!(files_checked > LAYERS.len());
    assert!(faults.is_empty(), "these import from a later layer:\n{}", faults.join("\n"));
}

#[test]
fn every_way_to_a_later_layer_is_found() {
    let found = |file: &str, source| forbidden_imports(&PathBuf::from(file), source).len();
    assert_eq!(found("store/a.rs", "use crate::base::X;\nuse super::b;\n/// See [`crate::Workspace`]."), 0);
    assert_eq!(found("store/a/b.rs", "use super::super::c;"), 0);
    for source in [
        "use crate::api::X;",
        "crate::tools::f();",
        "use crate::Workspace;",
        "use crate::{api};",
        "use super::super::api;",
    ] {
        assert_eq!(found("store/a.rs", source), 1, "{source}");
    }
    assert_eq!(found("store/mod.rs", "use super::api;"), 1);
    assert_eq!(found("api/a.rs", "use crate::Workspace;"), 1);
}

/// The lines of a file that name a later layer, or that go through the crate's root, where any layer may be meant.
fn forbidden_imports<'a>(file: &Path, source: &'a str) -> Vec<&'a str> {
    let folder = file.iter().next().unwrap();
    let layer = LAYERS.iter().position(|layer| folder == *layer).expect("every module belongs to a layer");
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let to_root = "super::".repeat(depth);
    let is_forbidden = |line: &&str| {
        let is_allowed = |path: &str| {
            let first = path.split(|character: char| !character.is_alphanumeric()).next();
            LAYERS[..=layer].contains(&first.unwrap_or_default())
        };
        line.contains(&to_root) || !line.split("crate::").skip(1).all(is_allowed)
    };
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).filter(is_forbidden).collect()
}
