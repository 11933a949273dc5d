//! The fourth layer, and the only way to the disk: secrets, approval, history, the save, the ledger, listeners.

pub(crate) mod listen;

use std::mem::take;
use std::path::Path;

use surefile_text::{Document, Secret};

use crate::access::approval::Question;
use crate::access::path::Location;
use crate::api::call::Call;
use crate::base::changed_file::ChangedFile;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::base::permission::ApprovalNeeded;
use crate::base::refusal::{Problem, Refusal, secret_warning};
use crate::change::confirm::require_confirmed;
use crate::change::plan::{Outcome, Plan, Step};
use crate::reply::skills::Skill;
use crate::store::history::{Author, Before, Record};
use crate::store::ledger::Entry;
use crate::txn::{self, Locks, Report};

/// A file as a commit left it.
pub(crate) struct Saved {
    pub(crate) file: ChangedFile,
    pub(crate) document: Document,
    pub(crate) fingerprint: Fingerprint,
    /// What is left of the plan once its bytes are saved and its ledger entry is made.
    pub(crate) outcome: Outcome,
    /// The outside change that `stale = "merge"` let through.
    pub(crate) outside_diff: Option<String>,
    pub(crate) skills: Vec<Skill>,
}

/// A change that was made.
pub(crate) struct Committed {
    pub(crate) saved: Vec<Saved>,
    /// What was deleted and moved after those.
    pub(crate) others: Vec<ChangedFile>,
    pub(crate) report: Report,
}

/// Who must agree to a change, and what history is to say of it.
pub(crate) struct Terms<'a> {
    pub(crate) tool: &'a str,
    pub(crate) need: Option<ApprovalNeeded>,
    /// Whether to ask even without a need, if there is anyone to ask.
    pub(crate) confirms: bool,
    /// The changes in history that it takes back.
    pub(crate) reverts: &'a [i64],
}

impl Call<'_> {
    /// Locks the files, for a change that will then be planned from what they hold.
    pub(crate) fn lock(&self, paths: &[&Path]) -> Result<Locks, Refusal> {
        let mut notes = Vec::new();
        let locks = txn::lock(&self.save_context(), paths, &mut notes);
        self.workspace.add_warnings(notes);
        locks
    }

    /// Saves new content.
    pub(crate) fn commit(
        &self,
        tool: &str,
        mut plans: Vec<Plan>,
        locks: Locks,
    ) -> Result<Committed, Refusal> {
        self.screen(&mut plans)?;
        let confirmed = require_confirmed(&plans, self.ledger, self.settings)?;
        let changing: Vec<_> = plans.iter().filter(|plan| plan.changes_anything()).collect();
        let mut record = Record::default();
        let need = changing.iter().filter_map(|plan| plan.base().file().need()).max().cloned();
        let may_wait = need.is_some() || self.settings.host.is_read_only;
        let files: Vec<_> = changing.iter().map(|plan| plan.to_file()).collect();
        for (plan, file) in changing.iter().zip(&files).filter(|_| self.settings.history || may_wait) {
            let job = plan.job();
            let old = job.old.map(|old| Before {
                bytes: old.bytes,
                fingerprint: old.fingerprint,
                mode: old.status.access.mode(),
            });
            record.add_content(
                file,
                job.file.missing_dirs().len(),
                old,
                Some((job.splices, plan.fingerprint())),
            );
        }
        let jobs: Vec<_> = changing.into_iter().map(Plan::job).collect();
        let terms = Terms { tool, need, confirms: false, reverts: &[] };
        let (locks, mut report) = self.carry_out(terms, &record, &files, locks, |locks| {
            // While a person thinks, a directory may be moved.
            for job in jobs.iter().filter(|_| may_wait) {
                if !self.roots.is_in_place(job.file)? {
                    return Err(Problem::ChangedWhileSaving { path: job.file.path() }.into());
                }
            }
            txn::save(&self.save_context(), &jobs, locks)
        })?;
        if let Some(confirmed) = confirmed {
            confirmed.use_up(self.ledger);
        }
        let old_texts = self.old_texts(&plans);
        let saved: Vec<_> = plans.into_iter().map(|plan| self.enter_in_ledger(plan, &mut report)).collect();
        drop(locks);
        self.tell_listeners(old_texts.into_events(&saved), &mut report);
        Ok(Committed { saved, others: Vec::new(), report })
    }

    /// Moves, deletes or restores. `update_ledger` runs once that is done, while the locks are still held.
    pub(crate) fn commit_steps(
        &self,
        terms: Terms<'_>,
        steps: &[Step],
        locks: Locks,
        update_ledger: impl FnOnce(),
    ) -> Result<(Vec<ChangedFile>, Report), Refusal> {
        let is_dir = |path: &Path| Ok(self.roots.find_dir_again(path)?.is_some());
        let (record, files) = Step::record_all(steps, &is_dir, &|path| self.access.hider(&[path]))?;
        let (locks, mut report) = self.carry_out(terms, &record, &files, locks, |locks| {
            txn::take_steps(&self.save_context(), steps, locks)
        })?;
        update_ledger();
        drop(locks);
        self.tell_listeners(self.events_of_steps(steps), &mut report);
        Ok((files, report))
    }

    /// Saves new content, then deletes and moves, as one change. All that is saved or deleted goes in one batch.
    pub(crate) fn commit_with_steps(
        &self,
        mut terms: Terms<'_>,
        mut plans: Vec<Plan>,
        steps: Vec<Step>,
        locks: Locks,
    ) -> Result<Committed, Refusal> {
        self.screen(&mut plans)?;
        let confirmed = require_confirmed(&plans, self.ledger, self.settings)?;
        let changing = || plans.iter().filter(|plan| plan.changes_anything());
        terms.need = terms.need.max(changing().filter_map(|plan| plan.base().file().need()).max().cloned());
        let (mut batch, mut later) = (Vec::from_iter(changing().map(Plan::to_step)), Vec::new());
        let saves = batch.len();
        for step in steps {
            if let Step::Files(files) = step { batch.extend(files) } else { later.push(step) }
        }
        let steps = Vec::from_iter([Step::Files(batch)].into_iter().chain(later));
        let (mut saved, mut entering) = (Vec::new(), Report::default());
        let (mut files, mut report) = self.commit_steps(terms, &steps, locks, || {
            saved.extend(plans.into_iter().map(|plan| self.enter_in_ledger(plan, &mut entering)));
            for step in &steps {
                match step {
                    Step::Files(files) => {
                        files[saves..].iter().for_each(|gone| drop(self.ledger.put(&gone.path, None)))
                    }
                    Step::Move { from, to, .. } => self.ledger.rename(from, to, false),
                    Step::Directory { .. } | Step::Link { .. } => {}
                }
            }
        })?;
        if let Some(confirmed) = confirmed {
            confirmed.use_up(self.ledger);
        }
        report.warnings.append(&mut entering.warnings);
        Ok(Committed { saved, others: files.split_off(saves), report })
    }

    /// Refuses a new secret in a shared file, and warns of one elsewhere.
    pub(crate) fn screen(&self, plans: &mut [Plan]) -> Result<(), Refusal> {
        for plan in plans {
            if let Some(secret) = plan.added_secret() {
                let file = plan.base().file();
                self.require_unshared(file, secret)?;
                plan.warn(secret_warning(file.path(), secret.kind));
            }
        }
        Ok(())
    }

    pub(crate) fn require_unshared(&self, file: &Location, secret: &Secret) -> Result<(), Refusal> {
        match self.roots.is_shared(&file.names()) {
            true => Err(Problem::Secret { path: file.path(), kind: secret.kind }.into()),
            false => Ok(()),
        }
    }

    fn carry_out(
        &self,
        terms: Terms<'_>,
        record: &Record,
        files: &[ChangedFile],
        mut locks: Locks,
        save: impl FnOnce(&Locks) -> Result<Report, Refusal>,
    ) -> Result<(Locks, Report), Refusal> {
        self.require_saved(files)?;
        let is_sandboxed = self.settings.host.is_read_only;
        let must_ask =
            terms.need.is_some() || is_sandboxed || terms.confirms && self.access.approval.approver.is_some();
        if must_ask && !files.is_empty() {
            let question =
                Question { files: files.to_vec(), id: record.id(), need: terms.need, is_sandboxed };
            if !self.access.approval.is_granted(&question) {
                // If a file changes while the person thinks, the save notices, as it would at any other moment.
                drop(locks);
                self.access.approval.ask(&question)?;
                locks = self.lock(&record.paths().collect::<Vec<_>>())?;
                self.require_saved(files)?;
            }
        }
        let (history, state) = (&self.workspace.history, &self.workspace.state);
        let author = Author {
            agent: &self.ledger.display_name(),
            owner: &self.ledger.owner(),
            tool: terms.tool,
            roots: &self.roots.paths(),
        };
        // An undo is always recorded, or what it took back would seem to stand.
        let is_kept = !record.steps.is_empty() && (self.settings.history || !terms.reverts.is_empty());
        let mut warnings = Vec::new();
        let id =
            is_kept.then(|| history.begin(state, self.settings, &author, record, &mut warnings)).transpose();
        self.workspace.add_warnings(warnings);
        let id = id?;
        // A row that stays is unconfirmed, and an undo will find out that it did not happen.
        let forget = |_: &Refusal| drop(id.map(|id| history.remove(state, &[id])));
        let mut report = save(&locks).inspect_err(forget)?;
        if let Some(Err(refusal)) = id.map(|id| history.confirm(state, id, terms.reverts)) {
            report.warnings.push(format!("this was saved, but history is in trouble. {refusal}"));
        }
        report.warnings.extend(self.tell_watchers(id, terms.tool, files));
        Ok((locks, report))
    }

    /// The ledger gets the bytes that were written. Reading them back could adopt someone else's change.
    fn enter_in_ledger(&self, plan: Plan, report: &mut Report) -> Saved {
        let (fingerprint, action) = (plan.fingerprint(), plan.action());
        let (base, mut outcome) = plan.into_parts();
        let outside_diff = base.outside_diff(self.settings.budget().share(4));
        let (location, old) = base.into_parts();
        let bytes =
            take(&mut outcome.splices).apply(old.map(|old| old.document.into_bytes()).unwrap_or_default());
        let content = (bytes.len() as u64 <= LARGEST_KEPT).then(|| bytes.clone());
        let mut entry = Entry::new(fingerprint, outcome.encoding, content, take(&mut outcome.seen));
        entry.own_edits = take(&mut outcome.own_edits);
        entry.is_encoding_named = outcome.is_named;
        report.warnings.append(&mut outcome.warnings);
        if let Err(refusal) = self.ledger.put(location.path(), Some(entry)) {
            report
                .warnings
                .push(format!("saved, but the file must be read again before the next change. {refusal}"));
        }
        let file = ChangedFile::new(action, location.path(), take(&mut outcome.passages));
        Saved {
            file,
            document: Document::new(bytes, outcome.encoding),
            fingerprint,
            outcome,
            outside_diff,
            skills: crate::reply::skills::skills_near(self.access, self.ledger, location.location()),
        }
    }
}

impl Plan {
    fn to_file(&self) -> ChangedFile {
        ChangedFile::new(self.action(), self.base().file().path(), self.passages().to_vec())
    }
}
