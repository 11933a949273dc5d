//! A search, with something happening after it has listed the root and before it opens what is there.

use super::*;
use crate::{CancelToken, Code, GrepRequest, OutputMode, Reading};

fn grep_with(site: &Site, tools: &FileTools, act: impl Fn() + 'static) -> Result<Reading, Refusal> {
    fs::write(site.root.join(".gitignore"), "").unwrap();
    let hook = move |_, step, path: &Path| {
        if step == Step::Open && path.ends_with(".gitignore") {
            act();
        }
        Ok(())
    };
    site.hooked(hook, || tools.grep(GrepRequest::new("line").output_mode(OutputMode::Content))).0
}

#[cfg(unix)]
#[test]
fn links_that_are_swapped_in_lead_nowhere() {
    let site = Site::new(Way::Swap);
    let (root, outside) = (site.root.clone(), site.root.with_file_name("outside"));
    [&outside, &root.join("sub")].iter().for_each(|dir| fs::create_dir(dir).unwrap());
    fs::write(outside.join("far.txt"), "a private line").unwrap();
    let swap = move || {
        if fs::remove_dir(root.join("sub")).is_ok() {
            fs::remove_file(root.join("a.txt")).unwrap();
            std::os::unix::fs::symlink(&outside, root.join("sub")).unwrap();
            std::os::unix::fs::symlink(outside.join("far.txt"), root.join("a.txt")).unwrap();
        }
    };
    assert_eq!(
        grep_with(&site, &site.tools, swap).unwrap().text(),
        "[No matches. 2 paths could not be read.]"
    );
}

#[test]
fn it_can_be_cancelled() {
    let (site, token) = (Site::new(Way::Swap), CancelToken::new());
    let tools = site.tools.with_cancel(token.clone());
    assert_eq!(grep_with(&site, &tools, move || token.cancel()).unwrap_err().code(), Code::Cancelled);
}

#[test]
fn a_condition_that_holds_only_on_the_calling_thread_stops_the_workers() {
    let site = Site::new(Way::Swap);
    let caller = std::thread::current().id();
    let (worker_is_busy, caller_has_looked) = (std::sync::OnceLock::new(), std::sync::OnceLock::new());
    let token = CancelToken::when(move || {
        if std::thread::current().id() == caller {
            return worker_is_busy.get().is_some() && *caller_has_looked.get_or_init(|| true);
        }
        worker_is_busy.get_or_init(|| true);
        !caller_has_looked.wait()
    });
    let refusal = site.tools.with_cancel(token).grep(GrepRequest::new("line")).unwrap_err();
    assert_eq!(refusal.code(), Code::Cancelled);
}
