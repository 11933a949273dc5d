//! Several files change together or not at all, whatever fails and whenever.

use super::*;
use crate::{Code, MultiEditRequest, TextEdit};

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

/// The trees before and after, and the number of steps.
fn undisturbed(way: Way) -> (Tree, Tree, usize) {
    let site = site(way);
    let old = site.tree();
    let (result, steps) = batch(&site, |_, _, _| Ok(()));
    result.unwrap();
    assert_eq!(site.tree().values().filter(|(_, text)| text.as_deref() == Some(NEW)).count(), 3);
    (old, site.tree(), steps)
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
fn one_fault_is_rolled_back_at_once_and_a_kill_by_the_next_process() {
    for way in [Way::Swap, Way::Rename, Way::InPlace] {
        let (old, new, steps) = undisturbed(way);
        for (fault, lasts) in (0..steps).flat_map(|fault| [(fault, false), (fault, true)]) {
            let site = site(way);
            let result = batch(&site, move |number, _, _| {
                if number == fault || lasts && number > fault { Err(full_disk()) } else { Ok(()) }
            })
            .0;
            if result.is_err() && !lasts {
                assert_eq!(site.tree(), old, "{way:?} {fault}");
            }
            site.restart();
            assert_eq!(
                &site.tree(),
                if result.is_ok() { &new } else { &old },
                "{way:?} {fault} {lasts}: {result:?}"
            );
        }
    }
}

#[test]
fn a_roll_back_can_be_killed_at_any_step() {
    for way in [Way::Swap, Way::Rename, Way::InPlace] {
        let old = undisturbed(way).0;
        for moment in 0.. {
            let site = half_done(way);
            let steps =
                site.hooked(killed_at(moment), || builder(&site.root, &site.state, way).build().is_ok()).1;
            site.restart();
            assert_eq!(site.tree(), old, "{way:?} {moment}");
            assert_eq!(site.state_files("journals"), [""; 0].map(PathBuf::from));
            if steps <= moment {
                break;
            }
        }
    }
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
fn a_writer_that_overtakes_one_file_stops_them_all() {
    for moment in 0..undisturbed(Way::Swap).2 {
        let site = site(Way::Swap);
        let theirs = site.root.join("b.md");
        let result = batch(
            &site,
            move |number, _, _| if number == moment { fs::write(&theirs, "theirs") } else { Ok(()) },
        )
        .0;
        let tree = site.tree();
        assert_eq!(tree["b.md"].1.as_deref(), Some("theirs"), "{moment}");
        assert_eq!(
            (tree["a.txt"].1.as_deref(), tree.len()),
            if result.is_ok() { (Some(NEW), 4) } else { (Some(OLD), 2) },
            "{moment}"
        );
        assert!(result.is_ok() || result.is_err_and(|refusal| refusal.code() == Code::Stale));
    }
}

#[test]
fn the_journal_is_durable_before_the_first_rename_and_committed_after_the_last() {
    let (site, log) = (site(Way::Swap), Rc::new(RefCell::new(String::new())));
    let (steps, root) = (log.clone(), site.root.clone());
    let note = move |_, step, path: &Path| {
        steps.borrow_mut().extend(match (step, path.starts_with(&root)) {
            (Step::Sync | Step::SyncDir, false) => Some('j'),
            (Step::Sync, true) => Some('f'),
            (Step::SyncDir, true) => Some('d'),
            (Step::Exchange | Step::Rename, _) => Some('R'),
            _ => None,
        });
        Ok(())
    };
    batch(&site, note).0.unwrap();
    // j: the journal, its copies or its directory are synced; f: a staged file; d: a directory; R: a rename.
    assert_eq!(log.take(), "jjjjfdffjjRRRddjjdd");
}
