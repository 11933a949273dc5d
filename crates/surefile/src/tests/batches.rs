//! What becomes of a batch that was killed halfway.

use super::*;
use crate::{MultiEditRequest, TextEdit};

/// A site with a second file that was read. The batch edits both, and creates a third in a new directory.
fn site(way: Way) -> Site {
    let site = Site::new(way);
    fs::write(site.root.join("b.md"), OLD).unwrap();
    site.tools.read(ReadRequest::new("b.md")).unwrap();
    site
}

fn batch(
    site: &Site,
    before_step: impl FnMut(usize, Step, &Path) -> io::Result<()> + 'static,
) -> (Result<Change, Refusal>, usize) {
    let edit = || TextEdit::new("the old line", "the newer, longer line");
    let request = MultiEditRequest::new()
        .edit("a.txt", edit())
        .edit("new/c.md", TextEdit::new("", NEW))
        .edit("b.md", edit());
    site.hooked(before_step, || site.tools.multi_edit(request))
}

/// Killed when the first two files are in place, and the third is not.
fn half_done(way: Way) -> Site {
    let (site, mut is_dead) = (site(way), false);
    let die = move |_, step, path: &Path| {
        is_dead |= step == Step::Exchange && path.ends_with("b.md");
        if is_dead { Err(full_disk()) } else { Ok(()) }
    };
    assert!(batch(&site, die).0.unwrap_err().text().contains("may not have its old content back yet"));
    assert_eq!(fs::read_to_string(site.root.join("a.txt")).unwrap(), NEW);
    site
}

#[test]
fn a_change_to_any_of_its_files_rolls_the_whole_batch_back_first() {
    let site = half_done(Way::Swap);
    let change = site.tools.edit(EditRequest::new("b.md", "last", "end")).unwrap();
    assert!(change.text().contains("warning: an interrupted change"));
    assert_eq!(site.tree().into_keys().collect::<Vec<_>>(), ["a.txt", "b.md"]);
    assert_eq!(fs::read_to_string(site.root.join("a.txt")).unwrap(), OLD);
}

#[test]
fn a_file_that_someone_changed_since_is_left_and_reported() {
    let site = half_done(Way::Swap);
    fs::write(site.root.join("a.txt"), "later work").unwrap();
    let reading = site.restart().tools().read(ReadRequest::new("a.txt")).unwrap();
    assert!(
        reading.text().starts_with("1\tlater work")
            && reading.text().contains("someone has changed it since")
    );
    assert_eq!(site.tree().into_keys().collect::<Vec<_>>(), ["a.txt", "b.md"]);
}

#[test]
fn roots_that_hold_only_some_of_its_files_cannot_change_those() {
    let site = half_done(Way::Swap);
    let before = site.tree();
    let tools = builder(&site.root.join("new"), &site.state, site.way).build().unwrap().tools();
    tools.read(ReadRequest::new("c.md")).unwrap();
    assert!(
        tools
            .write(WriteRequest::new("c.md", "x"))
            .unwrap_err()
            .text()
            .contains("cannot be rolled back from within these roots")
    );
    assert_eq!(site.tree(), before);
}

#[test]
fn in_a_large_batch_each_file_is_synced_before_any_is_replaced_and_a_failed_sync_names_its_file() {
    let names = Vec::from_iter((0..40).map(|number| format!("{number}/b.txt")));
    let create_all = |site: &Site| {
        let add = |request: MultiEditRequest, name: &String| request.edit(name, TextEdit::new("", NEW));
        site.tools.multi_edit(names.iter().fold(MultiEditRequest::new(), add))
    };
    let site = Site::new(Way::Swap);
    let (_, steps) = site.logged(|_, _, _| Ok(()), || create_all(&site).unwrap());
    let staging = steps.iter().take_while(|(step, _)| *step != Step::Rename);
    assert_eq!(staging.filter(|(step, path)| *step == Step::Sync && path.ends_with(".tmp")).count(), 40);

    let site = Site::new(Way::Swap);
    let (before, unlucky) = (site.tree(), site.root.join("21"));
    let fail = move |_, step, path: &Path| {
        if step == Step::Sync && path.starts_with(&unlucky) { Err(full_disk()) } else { Ok(()) }
    };
    let refusal = site.hooked(fail, || create_all(&site)).0.unwrap_err();
    assert!(text_of(refusal.text().as_ref()).contains("21/b.txt"), "{refusal}");
    assert_tree(&site.tree(), &before, "");
}

#[test]
fn if_someone_removes_the_leftovers_of_a_killed_deletion_its_content_is_not_lost() {
    // The first is one batch. The second also removes the directory, and so takes two steps.
    for is_whole_directory in [false, true] {
        let site = Site::new(Way::Swap);
        fs::create_dir(site.root.join("dir")).unwrap();
        for name in ["dir/b.md", "dir/c.md"] {
            fs::write(site.root.join(name), OLD).unwrap();
            site.tools.read(ReadRequest::new(name)).unwrap();
        }
        let patch = "*** Begin Patch\n*** Delete File: dir/b.md\n*** Delete File: dir/c.md\n*** End Patch";
        let delete = || match is_whole_directory {
            false => site.tools.call("apply_patch", serde_json::json!({"input": patch})),
            true => {
                let call =
                    || site.tools.call("delete", serde_json::json!({"file_path": "dir", "recursive": true}));
                assert!(call().is_error());
                call()
            }
        };
        let mut renames = 0;
        let die = move |_, step, _: &Path| {
            renames += usize::from(step == Step::Rename);
            if renames > 1 { Err(full_disk()) } else { Ok(()) }
        };
        assert!(site.hooked(die, delete).0.is_error());
        let leftovers = Vec::from_iter(site.tree().into_keys().filter(|name| name.ends_with(".tmp")));
        assert_eq!(leftovers.len(), 1);
        fs::remove_file(site.root.join(&leftovers[0])).unwrap();

        site.restart();
        assert_eq!(site.state_files("journals"), [""; 0].map(PathBuf::from));
        let in_root = ["dir/b.md", "dir/c.md"].map(|name| site.root.join(name));
        let copies = in_root.into_iter().chain(site.state_files("rescued"));
        assert_eq!(copies.filter(|path| fs::read_to_string(path).is_ok_and(|text| text == OLD)).count(), 2);
    }
}
