//! Undos and rewinds of one another, in any order.

use super::changes::undo_all;
use super::effort::long;
use super::*;

#[test]
fn history_always_knows_which_changes_stand() {
    for seed in 0..long().map_or(60, |scale| 1000 * scale) {
        let (site, mut random) = (Site::new(Way::Swap), fastrand::Rng::with_seed(seed));
        let (history, first) = (site.restart().history(), site.tree());
        for turn in 0..16 {
            let changes = history.list(None, usize::MAX).unwrap();
            let done = match random.u8(..3) {
                0 if !changes.is_empty() => history.rewind(changes[random.usize(..changes.len())].id),
                1 => history.undo(None),
                _ => site.tools.write(WriteRequest::new(format!("{turn}.txt"), NEW)),
            };
            assert!(
                done.as_ref().err().is_none_or(|refusal| refusal.code() == crate::Code::NothingToUndo),
                "{done:?}"
            );
            for change in
                history.list(None, usize::MAX).unwrap().iter().filter(|change| change.tool == "write")
            {
                assert_eq!(change.is_undone, !change.paths[0].exists(), "seed {seed}: {change:?}");
            }
        }
        undo_all(&site.restart()).unwrap();
        assert_tree(&site.tree(), &first, &format!("seed {seed}"));
    }
}

#[test]
fn a_rewind_removes_a_new_directory_that_several_changes_filled() {
    let site = Site::new(Way::Swap);
    let first = site.tree();
    for name in ["new/b/1.txt", "new/c/2.txt"] {
        site.tools.write(WriteRequest::new(name, NEW)).unwrap();
    }
    site.restart().history().rewind(1).unwrap();
    assert_tree(&site.tree(), &first, "");
}

#[test]
fn undoing_a_write_ten_times_as_deep_takes_about_ten_times_the_steps() {
    let steps = |depth: usize| {
        let site = Site::new(Way::Swap);
        let first = site.tree();
        site.tools.write(WriteRequest::new("d/".repeat(depth) + "b.txt", NEW)).unwrap();
        let (undone, steps) = site.hooked(|_, _, _| Ok(()), || site.tools.undo(None));
        undone.unwrap();
        assert_tree(&site.tree(), &first, "");
        steps
    };
    assert!(steps(100) <= 10 * steps(10));
}
