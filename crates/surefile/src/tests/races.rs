//! Another program acts before each step in turn.

use super::changes::{CASES, Undisturbed};
use super::effort::{report, sample};
use super::*;
use crate::{CancelToken, Code};

/// As long as `OLD`, so that only its content gives it away.
const THEIRS: &str = "FIRST\nthe old line\nlast\n";

fn overwrite(path: &Path) {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    fs::write(path, THEIRS).unwrap();
    if let Ok(time) = modified {
        fs::File::options().read(true).write(cfg!(windows)).open(path).unwrap().set_modified(time).unwrap();
    }
}

/// Returns whether it happened. Windows may refuse to rename over a file that surefile has open.
fn replace(path: &Path) -> bool {
    let swap = path.with_extension("swap");
    overwrite(&swap);
    match fs::rename(&swap, path) {
        Ok(()) => return true,
        Err(error) => assert!(cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied, "{error}"),
    }
    fs::remove_file(swap).unwrap();
    false
}

fn before(step: usize, mut act: impl FnMut() + 'static) -> impl FnMut(usize, Step, &Path) -> io::Result<()> {
    move |number, _, _| {
        if number == step {
            act();
        }
        Ok(())
    }
}

#[test]
fn a_writer_that_takes_no_lock_loses_nothing_and_splits_nothing() {
    let (mut tried, mut all) = (0, 0);
    for case in CASES {
        let Undisturbed { old, new, steps, .. } = case.undisturbed();
        let is_directory = |name: &&String| {
            [&old, &new].iter().any(|tree| tree.get(*name).is_some_and(|entry| entry.1.is_none()))
        };
        let names = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
        let victims: BTreeSet<_> = names.filter(|name| !is_directory(name)).collect();
        let writes = victims.into_iter().flat_map(|victim| [(victim, false), (victim, true)]);
        // Just before a step that changes the name is where a check can come too late.
        let (close, others): (Vec<_>, Vec<_>) = writes
            .flat_map(|write| (0..steps.len()).map(move |moment| (write, moment)))
            .partition(|((victim, _), moment)| changes(&steps[*moment], victim));
        all += close.len() + others.len();
        for ((victim, by_rename), moment) in
            [sample(case.name, 6, close), sample(case.name, 10, others)].concat()
        {
            let (site, has_written) = (case.site(), Rc::new(Cell::new(false)));
            let (target, written) = (site.root.join(victim), has_written.clone());
            let writer = before(moment, move || {
                if fs::create_dir_all(target.parent().unwrap()).is_ok() {
                    // A write through a link would go to another name.
                    if by_rename || target.is_symlink() {
                        written.set(replace(&target));
                    } else {
                        overwrite(&target);
                        written.set(true);
                    }
                }
            });
            let (result, steps) = site.logged(writer, || (case.act)(&site.tools));
            let (tree, told) = (site.tree(), if result.is_ok() { &new } else { &old });
            let context =
                format!("{}, {victim} before step {moment} {:?}: {result:?}", case.name, steps.get(moment));
            let theirs = Vec::from_iter(
                tree.keys().filter(|name| tree[*name].1.as_ref().is_some_and(|text| text.contains("FIRST"))),
            );
            assert!(
                !theirs.is_empty() || !has_written.get() || is_unguarded(&steps, moment, victim, site.way),
                "{context}"
            );
            // A file cannot be moved back to a name that they have taken. The refusal must say where it is.
            let stays =
                |name: &&String| context.contains(&format!("{} stays", site.root.join(name).display()));
            let stranded = Vec::from_iter(tree.keys().filter(stays));
            assert!(
                stranded.iter().all(|name| tree[*name].1.is_some() && !theirs.contains(name)),
                "{context}"
            );
            // Their file may have been moved, and keeps the directories above it.
            let others = |tree: &Tree| {
                let mut tree = tree.clone();
                tree.retain(|name, _| {
                    !theirs
                        .iter()
                        .chain(&stranded)
                        .chain([&victim])
                        .any(|own| Path::new(own).starts_with(name))
                });
                tree
            };
            assert_tree(&others(&tree), &others(told), &context);
            assert!(!tree.keys().any(|name| name.ends_with(".tmp")), "{context}");
            assert!(result.err().is_none_or(|refusal| refusal.code() != Code::Io), "{context}");
            assert_eq!(site.state_files("journals"), [""; 0].map(PathBuf::from), "{context}");
            tried += 1;
        }
    }
    report("writes by another program", tried, all);
}

fn changes((step, path): &(Step, String), name: &str) -> bool {
    let is_change = matches!(step, Step::Write | Step::Exchange | Step::Rename | Step::Remove | Step::Create);
    is_change && (path.strip_prefix("app/") == Some(name) || *step == Step::Rename && path.ends_with(".tmp"))
}

/// Where names cannot be swapped, no program can guard the moment between its last look and its change.
fn is_unguarded(steps: &[(Step, String)], moment: usize, name: &str, way: Way) -> bool {
    let mut later = steps[moment..].iter().filter(|(_, path)| path.strip_prefix("app/") == Some(name));
    match later.find(|(step, _)| !matches!(step, Step::Look | Step::Read)) {
        Some((Step::Write | Step::Rename, _)) => way != Way::Swap || cfg!(windows),
        Some((Step::Remove, _)) => name == "link" && steps[moment].0 == Step::Remove,
        _ => false,
    }
}

#[test]
fn a_write_while_the_journal_is_synced_stops_a_save_in_place() {
    let site = Site::new(Way::InPlace);
    let (target, journals) = (site.target(), site.state.join("journals"));
    let meanwhile = move |_, step, path: &Path| {
        if step == Step::Sync && path.starts_with(&journals) {
            overwrite(&target);
        }
        Ok(())
    };
    assert_eq!(site.change(meanwhile).0.unwrap_err().code(), Code::Stale);
    assert_eq!(fs::read_to_string(site.target()).unwrap(), THEIRS);
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_opens_the_file_to_append_at_any_step_loses_no_line() {
    for moment in 0..Site::new(Way::Swap).steps().len() {
        let (site, log) = (Site::new(Way::Swap), Rc::new(RefCell::new(None)));
        let (target, opened) = (site.target(), log.clone());
        let open =
            move || drop(opened.replace(Some(fs::File::options().append(true).open(&target).unwrap())));
        let result = site.change(before(moment, open)).0;
        io::Write::write_all(&mut log.take().unwrap(), b"later\n").unwrap();
        let saved = if result.is_ok() { NEW } else { OLD };
        assert_eq!(fs::read_to_string(site.target()).unwrap(), format!("{saved}later\n"), "{moment}");
        assert!(result.err().is_none_or(|refusal| refusal.code() == Code::Stale), "{moment}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_line_that_is_appended_during_a_save_in_place_is_kept() {
    // A change of length has one moment that cannot be guarded: just before the length is set.
    for (new, unguarded) in [("the new line", 0), ("the newer, longer line", 1), ("short", 1)] {
        let mut lost = 0;
        for moment in 0.. {
            let (site, has_written) = (Site::new(Way::Swap), Rc::new(Cell::new(false)));
            let log = Rc::new(fs::File::options().append(true).open(site.target()).unwrap());
            let (held, written) = (log.clone(), has_written.clone());
            let append = move || written.set(io::Write::write_all(&mut &*held, b"later\n").is_ok());
            let edit = || site.tools.edit(EditRequest::new("a.txt", "the old line", new));
            let result = site.hooked(before(moment, append), edit).0;
            if !has_written.get() {
                break;
            }
            let saved = if result.is_ok() { OLD.replace("the old line", new) } else { OLD.into() };
            let text = fs::read_to_string(site.target()).unwrap();
            assert!(text == saved || text == format!("{saved}later\n"), "{new} at {moment}: {text:?}");
            lost += usize::from(text == saved);
        }
        assert_eq!(lost, unguarded, "{new}");
    }
}

#[test]
fn a_write_just_after_ours_is_not_taken_for_ours() {
    let site = Site::new(Way::Swap);
    let target = site.target();
    let late = move |_, step, path: &Path| {
        if step == Step::SyncDir && target.parent() == Some(path) {
            overwrite(&target);
        }
        Ok(())
    };
    site.change(late).0.unwrap();
    assert_eq!(site.tools.write(WriteRequest::new("a.txt", "x")).unwrap_err().code(), Code::Stale);
}

#[test]
#[cfg(unix)]
fn a_new_mode_or_a_deletion_is_never_undone_and_a_touch_stops_nothing() {
    use std::os::unix::fs::PermissionsExt;

    for moment in 0..Site::new(Way::Swap).steps().len() {
        let after = |act: fn(&Path)| {
            let site = Site::new(Way::Swap);
            let target = site.target();
            let result = site.change(before(moment, move || act(&target))).0;
            (result, site.tree())
        };
        let (_, tree) = after(|path| fs::set_permissions(path, PermissionsExt::from_mode(0o700)).unwrap());
        assert_eq!((tree.len(), tree["a.txt"].0.mode()), (1, 0o100_700), "{moment}");
        assert_eq!(after(|path| fs::remove_file(path).unwrap()).1, Tree::new(), "{moment}");
        let (result, tree) =
            after(|path| fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap());
        assert_eq!((result.is_ok(), tree["a.txt"].1.as_deref()), (true, Some(NEW)), "{moment}");
    }
}

#[test]
fn a_cancelled_call_changes_nothing_or_reports_its_success() {
    for way in WAYS {
        let (old, new) = Site::trees(way);
        let mut cancelled = 0;
        for moment in 0..Site::new(way).steps().len() {
            let (mut site, token) = (Site::new(way), CancelToken::new());
            site.tools = site.tools.with_cancel(token.clone());
            match site.change(before(moment, move || token.cancel())).0 {
                Ok(_) => assert_eq!(site.tree(), new),
                Err(refusal) => {
                    assert_eq!((refusal.code(), site.tree()), (Code::Cancelled, old.clone()));
                    cancelled += 1;
                }
            }
        }
        assert!(cancelled > 10);
    }
}

#[test]
fn a_long_read_can_be_cancelled() {
    let (site, token) = (Site::new(Way::Swap), CancelToken::new());
    fs::write(site.root.join("big.log"), OLD.repeat(400_000)).unwrap();
    let tools = site.tools.with_cancel(token.clone());
    let (result, steps) =
        site.hooked(before(20, move || token.cancel()), || tools.read(ReadRequest::new("big.log")));
    assert_eq!((result.unwrap_err().code(), steps), (Code::Cancelled, 21));
}
