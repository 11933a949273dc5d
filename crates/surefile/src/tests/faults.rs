//! Each step of each kind of change fails in turn.

use super::changes::{CASES, Undisturbed, undo_all};
use super::effort::{report, sample};
use super::*;
use crate::Code;

#[test]
fn after_one_fault_the_reply_tells_the_truth() {
    fail_each_step("single faults", false);
}

#[test]
fn after_a_lasting_fault_recovery_leaves_the_tree_that_the_reply_told_of() {
    fail_each_step("lasting faults", true);
}

fn fail_each_step(what: &str, lasts: bool) {
    let (mut tried, mut all) = (0, 0);
    for case in CASES {
        let Undisturbed { first, old, new, steps } = case.undisturbed();
        let (looks, acts): (Vec<_>, Vec<_>) =
            (0..steps.len()).partition(|&at| matches!(steps[at].0, Step::Look | Step::Open | Step::Read));
        all += steps.len();
        for fault in [sample(case.name, 5, looks), sample(case.name, 20, acts)].concat() {
            let site = case.site();
            let result = site.hooked(failing_at(fault, lasts), || (case.act)(&site.tools)).0;
            let told = if result.is_ok() { &new } else { &old };
            let context = format!("{}, step {fault} {:?}: {result:?}", case.name, steps[fault]);
            assert!(result.as_ref().err().is_none_or(|refusal| refusal.code() == Code::Io), "{context}");
            if !lasts && !result.as_ref().is_ok_and(|change| change.text().contains("\nwarning: ")) {
                assert_tree(&site.tree(), told, &context);
            }
            let workspace = site.restart();
            assert_tree(&site.tree(), told, &context);
            assert_eq!(site.journals_left(), [""; 0].map(PathBuf::from), "{context}");
            if result.is_err() {
                (case.act)(&site.tools).unwrap_or_else(|again| panic!("{context}, and then {again}"));
                assert_tree(&site.tree(), &new, &context);
            }
            assert_eq!(undo_all(&workspace), Ok(()), "{context}");
            assert_tree(&site.tree(), &first, &format!("{context}, and all undone"));
            tried += 1;
        }
    }
    report(what, tried, all);
}

#[test]
fn syncing_can_be_turned_off() {
    let mut site = Site::new(Way::Create);
    let settings = Settings::new().with_mode(Mode::Allow).set("sync", "false").unwrap();
    site.tools = builder(&site.root, &site.state, site.way).settings(settings).build().unwrap().tools();
    // Making the state directory is synced all the same, for the sake of other processes.
    site.tools.write(WriteRequest::new("earlier.txt", OLD)).unwrap();
    assert!(!site.steps().iter().any(|(step, _)| matches!(step, Step::Sync | Step::SyncDir)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_replaced_file_is_nameless_but_still_open_at_the_last_sync() {
    let (site, open) = (Site::new(Way::Swap), Rc::new(Cell::new(0)));
    let (root, count) = (site.root.clone(), open.clone());
    let look = move |_, step, path: &Path| {
        if step == Step::SyncDir && path == root {
            let targets = fs::read_dir("/proc/self/fd")?.filter_map(|fd| fs::read_link(fd.ok()?.path()).ok());
            let is_deleted = |target: &PathBuf| target.to_string_lossy().ends_with(".tmp (deleted)");
            count.set(targets.filter(|target| target.starts_with(&root) && is_deleted(target)).count());
        }
        Ok(())
    };
    site.change(look).0.unwrap();
    assert_eq!(open.get(), 1);
}

/// Fails each step of this kind inside the root, and says whether the file is still the same inode.
fn failing(kind: Step, error: io::ErrorKind) -> (Result<Change, Refusal>, bool) {
    let site = Site::new(Way::Swap);
    let identity =
        || crate::disk::Dir::at(&site.root).unwrap().status("a.txt".as_ref()).unwrap().unwrap().identity;
    let (root, before, mode) = (site.root.clone(), identity(), site.tree()["a.txt"].0.clone());
    let result = site
        .change(
            move |_, step, path| {
                if step == kind && path.starts_with(&root) { Err(error.into()) } else { Ok(()) }
            },
        )
        .0;
    assert_eq!(
        site.tree().into_values().collect::<Vec<_>>(),
        [(mode, Some(if result.is_ok() { NEW } else { OLD }.into()))]
    );
    (result, identity() == before)
}

#[test]
fn only_a_refusal_by_the_system_leads_to_writing_in_place() {
    for step in [Step::Create, Step::SetMetadata, Step::Exchange] {
        let (result, in_place) = failing(step, io::ErrorKind::PermissionDenied);
        assert!(result.is_ok() && in_place, "{step:?}");
        assert!(
            failing(step, io::ErrorKind::StorageFull).0.unwrap_err().text().contains("Free some disk space")
        );
    }
}

#[test]
fn a_failed_sync_is_an_error_before_the_rename_and_a_warning_after() {
    assert!(failing(Step::Sync, io::ErrorKind::Other).0.is_err());
    assert_eq!(failing(Step::SyncDir, io::ErrorKind::Other).0.unwrap().warnings().len(), 1);
    for step in [Step::Sync, Step::SyncDir] {
        assert!(failing(step, io::ErrorKind::Unsupported).0.unwrap().warnings().is_empty());
    }
}

#[test]
fn a_file_that_another_program_holds_is_tried_again() {
    let (site, mut refusals) = (Site::new(Way::Swap), 0..3);
    let held = move |_, step, _: &Path| match step == Step::Exchange && refusals.next().is_some() {
        true => Err(io::ErrorKind::WouldBlock.into()),
        false => Ok(()),
    };
    site.change(held).0.unwrap();
    assert_eq!(fs::read_to_string(site.target()).unwrap(), NEW);
}

#[test]
#[cfg(unix)]
fn a_staged_file_is_private_until_it_has_its_mode() {
    use std::os::unix::fs::MetadataExt;

    let (site, modes) = (Site::new(Way::Swap), Rc::new(RefCell::new(Vec::new())));
    let seen = modes.clone();
    let watch = move |_, step, path: &Path| {
        if matches!(step, Step::SetMetadata | Step::Sync) {
            seen.borrow_mut().push(fs::metadata(path)?.mode() & 0o777);
        }
        Ok(())
    };
    site.change(watch).0.unwrap();
    assert_eq!(modes.take(), [0o600, 0o640]);
}
