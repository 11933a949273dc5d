//! Asking a person to approve a read or a change.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use surefile_text::{Style, pretty};

use crate::base::cancel::Cancel;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::permission::{ApprovalNeeded, ApprovalReason};
use crate::base::refusal::{Problem, Refusal, counted, display_path};

/// The most bytes of diff in a question's plain text. Nobody reads more in a dialog.
const LONGEST_TEXT: usize = 16_000;

/// Asks a person for approval. Any `Fn(&Question) -> Answer` implements this.
///
/// It is called on the thread of the call that needs the answer, with no lock held, and may take its time.
pub trait Approver: Send + Sync {
    /// Shows the question, and waits for the answer.
    fn ask(&self, question: &Question) -> Answer;
}

/// What an agent is about to do. Its `Display` is the headline and the diff, in plain text.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(inline, with = "SerializedQuestion<'static>")
)]
pub struct Question {
    pub(crate) files: Vec<ChangedFile>,
    pub(crate) id: String,
    pub(crate) need: Option<ApprovalNeeded>,
    /// Whether the host's sandbox is read-only, which calls for approval even without a `need`.
    pub(crate) is_sandboxed: bool,
}

/// What the person said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Yes, for exactly these old and new bytes.
    Once,
    /// Yes, and this agent need not ask again for these files. It is only `Once` unless [`Question::offers_always`].
    Always,
    /// No, perhaps with a reason for the agent.
    No(Option<String>),
    /// The question came back unanswered, and the person may never have seen it. It counts as a no, and the agent is
    /// told which setting would allow the call.
    Dismissed,
}

impl<F: Fn(&Question) -> Answer + Send + Sync> Approver for F {
    fn ask(&self, question: &Question) -> Answer {
        self(question)
    }
}

impl Question {
    /// What would happen to each file.
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// The question in one line, such as "Overwrite /app/a.txt?", with control characters escaped.
    pub fn headline(&self) -> String {
        let what = match self.files.as_slice() {
            [file] => file.headline(),
            files => format!("Change {}", counted(count_distinct(files), "file")),
        };
        let mut headline = format!("{what}?");
        if matches!(self.why(), Some(ApprovalReason::Protected(_))) {
            headline += " It holds settings that can run code or lift rules.";
        }
        if self.is_sandboxed {
            headline += " The sandbox is read-only.";
        }
        headline
    }

    /// An id that depends only on the files and their old and new bytes. A host that cannot wait for an answer can say
    /// no, ask the person later, repeat the call, and then say yes to the question with this id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether [`Answer::Always`] is remembered. It is not for a protected file, a move, a deletion or a rewind.
    pub fn offers_always(&self) -> bool {
        matches!(self.why(), Some(ApprovalReason::Mode(_) | ApprovalReason::Rule(_)))
            && !self.is_sandboxed
            && self.files.iter().all(|file| !matches!(file.action, Action::Move | Action::Delete))
    }

    fn why(&self) -> Option<&ApprovalReason> {
        self.need.as_ref().map(|need| &need.why)
    }
}

/// What an agent is about to do.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename = "Question")]
struct SerializedQuestion<'a> {
    /// An id that depends only on the files and on their old and new bytes.
    id: &'a str,
    /// The question in one line.
    headline: String,
    /// The headline and the diff.
    text: String,
    files: &'a [ChangedFile],
    /// Whether "always" is among the answers.
    offers_always: bool,
}

impl Serialize for Question {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { id, files, .. } = self;
        SerializedQuestion {
            id,
            headline: self.headline(),
            text: self.to_string(),
            files,
            offers_always: self.offers_always(),
        }
        .serialize(serializer)
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.headline() + "\n";
        for file in &self.files {
            if self.files.len() > 1 {
                text += &format!("\n{}\n", file.headline());
            }
            // Otherwise the start of one long line could fill the question, and hide what changes in it.
            let clipped = (file.passages_len() > LONGEST_TEXT).then(|| file.abridged(usize::MAX));
            let file = clipped.as_ref().unwrap_or(file);
            if file.is_abridged {
                text += "(This diff is large, and parts of it are left out.)\n";
            }
            text += &pretty(&file.hunks(), Style::default());
        }
        let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        match rest.lines().count() {
            0 => f.write_str(start.trim_end()),
            more => write!(f, "{start}…\n({} not shown)", counted(more, "more line")),
        }
    }
}

/// A file that is changed in several steps, or moved and also changed, counts once.
fn count_distinct(files: &[ChangedFile]) -> usize {
    let mut names = HashSet::new();
    for file in files {
        if let Some(source) = file.source() {
            names.remove(source);
        }
        names.insert(file.path());
    }
    names.len()
}

/// Remembers the files for which a person has answered "always". The agent's ledger does this.
pub(crate) trait Grants: Sync {
    fn is_granted(&self, action: Action, path: &Path) -> bool;

    fn grant(&self, action: Action, path: &Path);
}

/// Asks a person for the approvals that one call needs.
#[derive(Clone, Copy)]
pub(crate) struct Approval<'a> {
    pub(crate) approver: Option<&'a dyn Approver>,
    pub(crate) grants: &'a dyn Grants,
    pub(crate) cancel: &'a Cancel,
}

impl Approval<'_> {
    /// Whether the person has answered "always" for every file of this question.
    pub(crate) fn is_granted(&self, question: &Question) -> bool {
        question.offers_always()
            && question.files.iter().all(|file| self.grants.is_granted(file.action, &file.path))
    }

    pub(crate) fn ask(&self, question: &Question) -> Result<(), Refusal> {
        let path = question.need.as_ref().map_or(&question.files[0].path, |need| &need.path);
        if question.is_sandboxed && self.approver.is_none() {
            return Err(Refusal::read_only_sandbox(path));
        }
        let approver = self.approver.ok_or(Problem::NeedsApproval { path, why: question.why() })?;
        let answer = approver.ask(question);
        self.cancel.check()?;
        match answer {
            Answer::No(reason) => return Err(Problem::Rejected { path, reason: reason.as_deref() }.into()),
            Answer::Dismissed => return Err(Refusal::dismissed(path, question.why(), question.is_sandboxed)),
            Answer::Always if question.offers_always() => {
                question.files.iter().for_each(|file| self.grants.grant(file.action, &file.path))
            }
            Answer::Always | Answer::Once => {}
        }
        Ok(())
    }

    pub(crate) fn approve_read(&self, path: &Path, need: Option<ApprovalNeeded>) -> Result<(), Refusal> {
        if need.is_none() {
            return Ok(());
        }
        let id = Fingerprint::of(format!("read {}", display_path(path)).as_bytes()).into();
        let question = Question {
            files: vec![ChangedFile::new(Action::Read, path, Vec::new())],
            id,
            need,
            is_sandboxed: false,
        };
        if self.is_granted(&question) { Ok(()) } else { self.ask(&question) }
    }
}
