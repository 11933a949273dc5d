//! The order of the commit step.

use std::sync::{Arc, Mutex};

use super::*;
use crate::commit::listen::Callback;
use crate::{Answer, Code, Question};

fn asking<A: Fn(&Question) -> Answer + Send + Sync + 'static>(
    parties: impl FnOnce(&Site) -> (A, Vec<Box<Callback>>),
) -> Site {
    let mut site = Site::new(Way::Swap);
    let (approver, listeners) = parties(&site);
    let builder = builder(&site.root, &site.state, site.way).settings(Settings::new()).approver(approver);
    site.tools = listeners
        .into_iter()
        .fold(builder, |builder, hear| builder.listener(["*"], hear))
        .build()
        .unwrap()
        .tools();
    site.tools.read(ReadRequest::new("a.txt")).unwrap();
    site
}

#[test]
fn approval_and_listeners_hold_no_lock() {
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
        let (approver, listener) = (witness("approver"), witness("listener"));
        let listener: Box<Callback> = Box::new(move |notice| {
            listener();
            notice.warn("heard");
        });
        (
            move |_: &Question| {
                approver();
                Answer::Once
            },
            vec![listener],
        )
    });
    assert!(site.change(|_, _, _| Ok(())).0.unwrap().text().ends_with("\nwarning: heard"));
    assert_eq!(*log.lock().unwrap(), [("approver", false, false), ("listener", false, true)]);
}

#[test]
fn a_no_changes_nothing() {
    let site = asking(|_| (|_: &Question| Answer::No(None), Vec::new()));
    assert_eq!(site.change(|_, _, _| Ok(())).0.unwrap_err().code(), Code::Rejected);
    assert_eq!(site.tree(), Site::trees(Way::Swap).0);
}

#[test]
fn an_approval_is_only_for_the_bytes_that_were_shown() {
    let site = asking(|site| {
        let target = site.target();
        (
            move |_: &Question| {
                fs::write(&target, "meanwhile").unwrap();
                Answer::Once
            },
            Vec::new(),
        )
    });
    assert_eq!(site.change(|_, _, _| Ok(())).0.unwrap_err().code(), Code::Stale);
    assert_eq!(fs::read_to_string(site.target()).unwrap(), "meanwhile");
}
