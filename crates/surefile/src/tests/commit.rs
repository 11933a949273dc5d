//! The order of the commit step.

use std::sync::{Arc, Mutex};

use super::*;
use crate::Code;
use crate::commit::Parties;
use crate::refusal::Problem;

fn asking(parties: impl FnOnce(&Site) -> Parties) -> Site {
    let mut site = Site::new(Way::Swap);
    site.tools = builder(&site.root, &site.state, site.way)
        .settings(Settings::new())
        .build_with(parties(&site))
        .unwrap()
        .tools();
    site.tools.read(ReadRequest::new("a.txt")).unwrap();
    site
}

#[test]
fn approval_and_listeners_hold_no_lock_and_history_comes_before_the_save() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let site = asking(|site| {
        let witness = |party: &'static str| {
            let (log, target, locks) = (log.clone(), site.target(), site.state.join("locks"));
            move || {
                let is_held = |entry: io::Result<fs::DirEntry>| {
                    fs::File::open(entry.unwrap().path()).unwrap().try_lock().is_err()
                };
                let is_locked = fs::read_dir(&locks).unwrap().any(is_held);
                log.lock().unwrap().push((party, is_locked, fs::read_to_string(&target).unwrap() == NEW));
            }
        };
        let (approver, history, listener) = (witness("approver"), witness("history"), witness("listener"));
        Parties {
            approver: Some(Box::new(move |_| Ok(()).inspect(|()| approver()))),
            history: Some(Box::new(move |_| Ok(()).inspect(|()| history()))),
            listeners: vec![Box::new(move |_| {
                listener();
                vec!["heard".into()]
            })],
        }
    });
    assert!(site.change(|_, _, _| Ok(())).0.unwrap().text().ends_with("\nwarning: heard"));
    assert_eq!(
        *log.lock().unwrap(),
        [("approver", false, false), ("history", true, false), ("listener", false, true)]
    );
}

#[test]
fn a_no_changes_nothing() {
    let site = asking(|_| Parties {
        approver: Some(Box::new(|_| Err(Problem::Cancelled.into()))),
        ..Parties::default()
    });
    assert_eq!(site.change(|_, _, _| Ok(())).0.unwrap_err().code(), Code::Cancelled);
    assert_eq!(site.tree(), Site::trees(Way::Swap).0);
}

#[test]
fn an_approval_is_only_for_the_bytes_that_were_shown() {
    let site = asking(|site| {
        let target = site.target();
        let approve = move |_: &[_]| Ok(()).inspect(|()| fs::write(&target, "meanwhile").unwrap());
        Parties { approver: Some(Box::new(approve)), ..Parties::default() }
    });
    assert_eq!(site.change(|_, _, _| Ok(())).0.unwrap_err().code(), Code::Stale);
    assert_eq!(fs::read_to_string(site.target()).unwrap(), "meanwhile");
}
