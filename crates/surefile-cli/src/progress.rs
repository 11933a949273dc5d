//! The progress bar of a long command, on a terminal.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use surefile::host::Stage;

/// A command that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);

/// An observer that draws each stage on standard error, and wipes it when the stage ends.
pub(crate) fn bar() -> impl Fn(Option<Stage>) + Send + Sync {
    let start = Instant::now();
    let shown = Mutex::new(None::<ProgressBar>);
    move |stage| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        match stage {
            Some(Stage { doing, done, total }) if start.elapsed() >= DELAY => {
                let bar = shown.get_or_insert_with(|| {
                    ProgressBar::new(total as u64).with_style(style()).with_message(doing)
                });
                if bar.message() != doing {
                    bar.set_message(doing);
                }
                bar.update(|state| {
                    state.set_len(total as u64);
                    state.set_pos(done as u64);
                });
            }
            _ => shown.take().iter().for_each(ProgressBar::finish_and_clear),
        }
    }
}

fn style() -> ProgressStyle {
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len}");
    style.expect("the template is valid").progress_chars("=> ")
}
