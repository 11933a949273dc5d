//! The fourth layer, and the only way to a save: approval, history, the save, the ledger, then listeners.

use std::mem::take;
use std::path::{Path, PathBuf};

use surefile_text::Document;

use crate::call::Call;
use crate::fingerprint::Fingerprint;
use crate::ledger::{Entry, LARGEST_KEPT};
use crate::plan::{Outcome, Plan};
use crate::refusal::{Problem, Refusal};
use crate::save::{self, Locks, Report};
use crate::settings::Mode;

/// Those who have a say in a change, or hear of it.
#[derive(Default)]
pub(crate) struct Parties {
    /// Asked when `mode` is `ask`, with no lock held.
    pub(crate) approver: Option<Box<Consent>>,
    /// Keeps the old content, under the lock and before the save.
    pub(crate) history: Option<Box<Consent>>,
    /// Told after the locks are released.
    pub(crate) listeners: Vec<Box<Listener>>,
}

/// A step that can stop a change.
type Consent = dyn Fn(&[Plan]) -> Result<(), Refusal> + Send + Sync;
/// Returns warnings, and cannot stop anything.
type Listener = dyn Fn(&[Saved]) -> Vec<String> + Send + Sync;

/// A file as a commit left it.
#[derive(Debug)]
pub(crate) struct Saved {
    pub(crate) path: PathBuf,
    pub(crate) created: bool,
    pub(crate) document: Document,
    pub(crate) fingerprint: Fingerprint,
    /// What is left of the plan once its bytes are saved and its ledger entry is made.
    pub(crate) outcome: Outcome,
    /// The outside change that `stale = "merge"` let through.
    pub(crate) outside_diff: Option<String>,
}

impl Call<'_> {
    /// Locks the files, for a change that will then be planned from what they hold.
    pub(crate) fn lock(&self, paths: &[&Path]) -> Result<Locks, Refusal> {
        let mut notes = Vec::new();
        let locks = save::lock(&self.save_context(), paths, &mut notes);
        self.workspace.add_warnings(notes);
        locks
    }

    pub(crate) fn commit(&self, plans: Vec<Plan>, locks: Locks) -> Result<(Vec<Saved>, Report), Refusal> {
        let parties = &self.workspace.parties;
        let locks = self.approve(&plans, locks)?;
        parties.history.iter().try_for_each(|keep| keep(&plans))?;
        let jobs: Vec<_> = plans.iter().filter(|plan| plan.changes_anything()).map(Plan::job).collect();
        let mut report = save::save(&self.save_context(), &jobs, &locks)?;
        let saved: Vec<_> = plans.into_iter().map(|plan| self.enter_in_ledger(plan, &mut report)).collect();
        drop(locks);
        report.warnings.extend(parties.listeners.iter().flat_map(|listener| listener(&saved)));
        Ok((saved, report))
    }

    /// If a file changes while the person thinks, the save notices, as it would at any other moment.
    fn approve(&self, plans: &[Plan], locks: Locks) -> Result<Locks, Refusal> {
        let first_change = plans.iter().find(|plan| plan.changes_anything());
        let Some(first) = first_change.filter(|_| self.settings.mode == Mode::Ask) else { return Ok(locks) };
        let ask = self
            .workspace
            .parties
            .approver
            .as_ref()
            .ok_or(Problem::NeedsApproval { path: first.base().file().path() })?;
        drop(locks);
        ask(plans)?;
        self.lock(&plans.iter().map(|plan| plan.base().file().path()).collect::<Vec<_>>())
    }

    /// The ledger gets the bytes that were written. Reading them back could adopt someone else's change.
    fn enter_in_ledger(&self, plan: Plan, report: &mut Report) -> Saved {
        let fingerprint = plan.fingerprint();
        let (base, mut outcome) = plan.into_parts();
        let outside_diff = base.outside_diff(self.settings.budget().share(4));
        let (file, old) = base.into_parts();
        let created = old.is_none();
        let bytes =
            take(&mut outcome.splices).apply(old.map(|old| old.document.into_bytes()).unwrap_or_default());
        let content = (bytes.len() as u64 <= LARGEST_KEPT).then(|| bytes.clone());
        let mut entry = Entry::new(fingerprint, outcome.encoding, content, take(&mut outcome.seen));
        entry.own_edits = take(&mut outcome.own_edits);
        report.warnings.append(&mut outcome.warnings);
        if let Err(refusal) = self.ledger.put(file.path(), Some(entry)) {
            report
                .warnings
                .push(format!("saved, but the file must be read again before the next change. {refusal}"));
        }
        let document = Document::new(bytes, outcome.encoding);
        Saved { path: file.path().into(), created, document, fingerprint, outcome, outside_diff }
    }
}
