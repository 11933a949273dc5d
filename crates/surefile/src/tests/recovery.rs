//! What a later process does with a save that died.

use super::*;
use crate::Code;

/// A site whose save was killed just before the nth step of this kind on the target.
fn killed_before(way: Way, kind: Step, nth: usize) -> Site {
    let steps = Site::new(way).steps().into_iter().enumerate();
    let moment = steps.filter(|(_, (step, path))| *step == kind && path == "app/a.txt").nth(nth).unwrap().0;
    let site = Site::new(way);
    site.change(killed_at(moment)).0.unwrap_err();
    site
}

#[test]
fn a_torn_file_is_restored_and_what_it_held_is_kept() {
    let site = killed_before(Way::InPlace, Step::Sync, 0);
    fs::write(site.target(), "first\nthe newer line\nlast\n").unwrap();
    let reading = site.restart().tools().read(ReadRequest::new("a.txt")).unwrap();
    let [rescued] = &site.state_files("rescued")[..] else { panic!("one copy is kept") };
    assert_eq!(fs::read_to_string(site.target()).unwrap(), OLD);
    assert_eq!(fs::read_to_string(rescued).unwrap(), "first\nthe newer line\nlast\n");
    assert!(
        reading.text().contains("\nwarning: an interrupted change")
            && reading.text().contains(rescued.to_str().unwrap())
    );
}

#[test]
fn a_refusal_says_where_the_copy_is_if_it_cannot_restore() {
    let site = Site::new(Way::InPlace);
    let moment = Site::new(Way::InPlace)
        .steps()
        .iter()
        .position(|step| *step == (Step::Sync, "app/a.txt".into()))
        .unwrap();
    let refusal = site.change(killed_at(moment)).0.unwrap_err();
    let copy = site
        .state_files("journals")
        .into_iter()
        .find(|path| refusal.text().contains(path.to_str().unwrap()))
        .unwrap();
    assert_eq!(fs::read_to_string(copy).unwrap(), OLD);
}

#[test]
fn a_file_that_was_replaced_since_is_left_alone() {
    let site = killed_before(Way::InPlace, Step::Sync, 0);
    fs::write(site.root.join("b.txt"), "later work").unwrap();
    fs::rename(site.root.join("b.txt"), site.target()).unwrap();
    let reading = site.restart().tools().read(ReadRequest::new("a.txt")).unwrap();
    assert!(reading.text().starts_with("1\tlater work") && reading.warnings()[0].contains("left alone"));
    assert_eq!(fs::read_to_string(&site.state_files("rescued")[0]).unwrap(), OLD);
}

#[test]
#[cfg_attr(windows, ignore = "Windows cannot swap two names")]
fn a_displaced_file_of_the_users_is_never_deleted() {
    let (site, mut is_dead) = (Site::new(Way::Swap), false);
    let slip_in_then_die = move |_, step, path: &Path| match step {
        _ if is_dead => Err(full_disk()),
        Step::Exchange => fs::write(path, "the user's").map(|()| is_dead = true),
        _ => Ok(()),
    };
    assert!(
        site.change(slip_in_then_die).0.unwrap().warnings()[0].contains("The version that it replaced is in")
    );
    let reading = site.restart().tools().read(ReadRequest::new("a.txt")).unwrap();
    let (temp, _) =
        site.tree().into_iter().find(|(_, (_, text))| text.as_deref() == Some("the user's")).unwrap();
    assert!(reading.warnings()[0].contains(&temp));
}

#[test]
fn a_process_that_was_running_already_recovers_before_its_next_change() {
    for way in [Way::Swap, Way::InPlace] {
        let site = killed_before(way, if way == Way::Swap { Step::Exchange } else { Step::Sync }, 0);
        assert_ne!(site.tree(), Site::trees(way).0);
        site.change(|_, _, _| Ok(())).0.unwrap();
        assert_eq!(site.tree(), Site::trees(way).1);
    }
}

#[test]
fn recovery_can_itself_be_killed_at_any_step() {
    for moment in 0.. {
        let site = killed_before(Way::InPlace, Step::Write, 1);
        fs::write(site.target(), "torn").unwrap();
        let steps =
            site.hooked(killed_at(moment), || builder(&site.root, &site.state, site.way).build().is_ok()).1;
        site.restart();
        assert_eq!(site.tree(), Site::trees(Way::InPlace).0, "{moment}");
        assert!(site.state_files("rescued").iter().any(|copy| fs::read(copy).unwrap() == b"torn"));
        if steps <= moment {
            break;
        }
    }
}

#[test]
fn a_live_save_is_not_taken_for_a_dead_one() {
    for way in WAYS {
        let site = Site::new(way);
        let other = builder(&site.root, &site.state, way);
        let journals = site.state.join("journals");
        let start_another = move |_, _, _: &Path| {
            let count = || fs::read_dir(&journals).map_or(0, Iterator::count);
            let before = count();
            other.clone().build().unwrap();
            assert_eq!(count(), before, "{way:?}");
            Ok(())
        };
        site.change(start_another).0.unwrap();
        assert_eq!(site.tree(), Site::trees(way).1);
    }
}

#[test]
fn a_process_with_other_roots_touches_nothing() {
    let site = killed_before(Way::Swap, Step::Exchange, 0);
    let (littered, elsewhere) = (site.tree(), tempfile::tempdir().unwrap());
    builder(elsewhere.path(), &site.state, site.way)
        .build()
        .unwrap()
        .tools()
        .write(WriteRequest::new("x", "x"))
        .unwrap();
    assert_eq!((site.tree(), littered.len()), (littered, 2));
}

#[test]
fn a_journal_from_a_newer_release_is_refused_and_kept() {
    let site = killed_before(Way::Swap, Step::Exchange, 0);
    let journal = site.state_files("journals").remove(0);
    fs::write(&journal, fs::read_to_string(&journal).unwrap().replace("\"version\":1", "\"version\":2"))
        .unwrap();
    site.restart();
    let refusal = site.change(|_, _, _| Ok(())).0.unwrap_err();
    assert!(
        refusal.code() == Code::Io
            && refusal.text().contains("newer surefile (format 2; this one knows 1)")
            && journal.exists()
    );
    site.tools.write(WriteRequest::new("other.txt", "x")).unwrap();
}
