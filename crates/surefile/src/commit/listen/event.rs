//! What a listener is told of one file, and how that is gathered from a commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use surefile_text::Document;

use crate::api::call::Call;
use crate::base::changed_file::Action;
use crate::base::limits::LARGEST_KEPT;
use crate::change::plan::{FileStep, Plan, Step, Version};
use crate::commit::Saved;
use crate::disk::Kind;

/// What happened to one file or directory. An undo comes as the edits, moves and so on that it made.
///
/// Texts are as an agent sees them: UTF-8, with LF. A move, a link, a binary file and a file over 8 MiB have none.
#[derive(Clone, Debug)]
pub struct Event {
    action: Action,
    path: PathBuf,
    source: Option<PathBuf>,
    is_directory: bool,
    pub(super) old_text: Option<Arc<str>>,
    pub(super) new_text: Option<Arc<str>>,
}

/// For each plan that changes a file which some listener cares about, the text that saving will consume.
pub(crate) struct OldTexts(Vec<Option<Option<Arc<str>>>>);

impl Event {
    /// What happened.
    pub fn action(&self) -> Action {
        self.action
    }

    /// The absolute path. For a move, the new one.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a move, where it was.
    pub fn source(&self) -> Option<&Path> {
        self.source.as_deref()
    }

    /// Whether it is a directory. The files in a moved directory get no events of their own.
    pub fn is_directory(&self) -> bool {
        self.is_directory
    }

    /// The text before the change.
    pub fn old_text(&self) -> Option<&str> {
        self.old_text.as_deref()
    }

    /// The text after the change.
    pub fn new_text(&self) -> Option<&str> {
        self.new_text.as_deref()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.source().into_iter().chain([self.path()])
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.old_text.iter().chain(&self.new_text)
    }

    fn new(action: Action, path: &Path) -> Self {
        Self { action, path: path.into(), source: None, is_directory: false, old_text: None, new_text: None }
    }

    fn of_file_step(file: &FileStep) -> Self {
        let text = |version: &Option<Version>| {
            let small = version.as_ref().filter(|version| version.bytes.len() as u64 <= LARGEST_KEPT);
            text_of(&small?.document()?)
        };
        Self {
            old_text: text(&file.before),
            new_text: text(&file.after),
            ..Self::new(file.action(), &file.path)
        }
    }
}

impl OldTexts {
    /// `saved` has what became of each plan, in the same order.
    pub(crate) fn into_events(self, saved: &[Saved]) -> Vec<Event> {
        let event = |(old_text, saved): (Option<_>, &Saved)| {
            Some(Event {
                old_text: old_text?,
                new_text: text_of(&saved.document),
                ..Event::new(saved.file.action, &saved.file.path)
            })
        };
        self.0.into_iter().zip(saved).filter_map(event).collect()
    }
}

impl Call<'_> {
    pub(crate) fn old_texts(&self, plans: &[Plan]) -> OldTexts {
        let roots = self.roots.paths();
        let old_text = |plan: &Plan| {
            let is_wanted = self.workspace.listeners.any_cares_about(plan.base().file().path(), &roots);
            (is_wanted && plan.changes_anything()).then(|| text_of(&plan.base().original()?.document))
        };
        OldTexts(plans.iter().map(old_text).collect())
    }

    /// For steps that have been taken.
    pub(crate) fn events_of_steps(&self, steps: &[Step]) -> Vec<Event> {
        let (roots, mut events) = (self.roots.paths(), Vec::new());
        let made_or_not = |is_made: bool| if is_made { Action::Create } else { Action::Delete };
        for step in steps {
            match step {
                Step::Files(files) => events.extend(
                    files
                        .iter()
                        .filter(|file| self.workspace.listeners.any_cares_about(&file.path, &roots))
                        .map(Event::of_file_step),
                ),
                Step::Move { from, to, fingerprint, .. } => events.push(Event {
                    source: Some(from.clone()),
                    is_directory: fingerprint.is_none() && self.may_be_dir(to),
                    ..Event::new(Action::Move, to)
                }),
                Step::Directory { path, is_made, .. } => {
                    events.push(Event { is_directory: true, ..Event::new(made_or_not(*is_made), path) });
                }
                Step::Link { path, is_made, .. } => events.push(Event::new(made_or_not(*is_made), path)),
            }
        }
        events
    }

    /// A later step may have moved it on, and what has no fingerprint is most often a directory.
    fn may_be_dir(&self, path: &Path) -> bool {
        let status = self.roots.find_entry_again(path).ok().flatten().and_then(|entry| entry.status());
        status.is_none_or(|status| status.kind == Kind::Directory)
    }
}

fn text_of(document: &Document) -> Option<Arc<str>> {
    (document.byte_len() as u64 <= LARGEST_KEPT).then(|| document.text().into())
}
