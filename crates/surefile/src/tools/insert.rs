//! Inserting lines after the one with a given number.

use std::path::Path;

use crate::api::call::Call;
use crate::base::permission::Act;
use crate::base::refusal::Refusal;
use crate::base::request::TextEdit;
use crate::change::ChangeSet;
use crate::reply::Change;
use crate::store::ledger::Purpose;

impl Call<'_> {
    /// Line 0 stands for the top.
    pub(crate) fn insert(&self, path: &Path, line: usize, text: String) -> Result<Change, Refusal> {
        let file = self.roots.writable(path, Act::Edit)?;
        let locks = self.committer().lock(&[file.path()])?;
        let base = self.unchanged(file, Purpose::Insert)?;
        if base.original().is_none() {
            return Err(self.roots.not_found(base.file()));
        }
        let edit = TextEdit::new(format!("\0after line {line}"), text);
        let plan = self.attempt(base, [&edit].into_iter(), |base| {
            let mut draft = base.draft(&[&edit], "", self.settings)?;
            draft.insert(&edit, line)?;
            Ok(draft.finish()?)
        })?;
        Ok(self.report_edits(self.committer().commit("insert", ChangeSet::from_plans(vec![plan]), locks)?))
    }
}
