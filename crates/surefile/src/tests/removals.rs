//! Deletions, moves and undoing them, with a fault or another program at each step.

use super::*;

type Work = fn(&FileTools) -> Result<Change, Refusal>;

const WORKS: [Work; 2] = [|tools| tools.delete("a.txt"), |tools| tools.move_path("a.txt", "b.txt")];

/// The trees before and after, and the number of steps between them.
fn undisturbed(work: Work) -> (Tree, Tree, usize) {
    let site = Site::new(Way::Swap);
    let before = site.tree();
    let (result, count) = site.hooked(|_, _, _| Ok(()), || work(&site.tools));
    result.unwrap();
    (before, site.tree(), count)
}

#[test]
fn after_a_kill_at_any_step_the_file_is_there_or_history_brings_it_back() {
    for work in WORKS {
        let (before, after, count) = undisturbed(work);
        for step in 0..count {
            let site = Site::new(Way::Swap);
            let (result, _) = site.hooked(killed_at(step), || work(&site.tools));
            let workspace = site.restart();
            assert_eq!(&site.tree(), if result.is_ok() { &after } else { &before }, "step {step}");
            assert_eq!(workspace.history().undo(None).is_ok(), result.is_ok(), "step {step}");
            assert_eq!(site.tree(), before, "step {step}");
        }
    }
}

#[test]
fn what_another_program_saves_at_any_step_of_a_deletion_is_kept() {
    for step in 0..undisturbed(WORKS[0]).2 {
        let site = Site::new(Way::Swap);
        let target = site.target();
        let interfere =
            move |number, _, _: &Path| if number == step { fs::write(&target, "theirs") } else { Ok(()) };
        let _ = site.hooked(interfere, || site.tools.delete("a.txt"));
        assert_eq!(fs::read_to_string(site.target()).unwrap(), "theirs", "step {step}");
    }
}

#[test]
fn a_rewind_that_fails_at_any_step_changes_nothing() {
    for step in 0.. {
        let site = Site::new(Way::Swap);
        let first = site.tree();
        site.steps();
        site.tools.move_path("a.txt", "b.txt").unwrap();
        site.tools.delete("b.txt").unwrap();
        let (last, history) = (site.tree(), site.tools.workspace.history());
        let fail = move |number, _, _: &Path| if number == step { Err(full_disk()) } else { Ok(()) };
        let (result, count) = site.hooked(fail, || history.rewind(1));
        site.restart();
        assert_eq!(site.tree(), if result.is_ok() { first } else { last }, "step {step}");
        if step >= count {
            break;
        }
    }
}
