//! `notebook_edit`.

use surefile_text::names::escaped;

use crate::api::call::Call;
use crate::base::permission::Act;
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::{CellChange, NotebookEditRequest, TextEdit};
use crate::change::ChangeSet;
use crate::reply::Change;
use crate::store::ledger::Purpose;

impl Call<'_> {
    pub(crate) fn notebook_edit(&self, request: &NotebookEditRequest) -> Result<Change, Refusal> {
        let file = self.roots.writable(&request.path, Act::Edit)?;
        let (locks, path) = (self.committer().lock(&[file.path()])?, file.path().to_owned());
        let base = self.unchanged(file, Purpose::Cell)?;
        if base.original().is_none() {
            return Err(self.roots.not_found(base.file()));
        }
        let sent = TextEdit::new("", &request.source);
        let (plan, cell) =
            self.attempt(base, [&sent].into_iter(), |base| base.change_cell(request, self.settings))?;
        let (id, number, path) = (escaped(&cell.id, &[]), cell.index + 1, display_path(&path));
        Ok(self.report_each(
            self.committer().commit("notebook_edit", ChangeSet::from_plans(vec![plan]), locks)?,
            |frame, saved| {
                saved.file.cell_id = Some(cell.id.clone());
                frame.line(&match request.change {
                    CellChange::Replace if cell.had_outputs => {
                        format!("Replaced cell {id} and cleared its outputs, in {path}")
                    }
                    CellChange::Replace => format!("Replaced cell {id} in {path}"),
                    CellChange::Insert => format!("Inserted cell {number}, with the id {id}, in {path}"),
                    CellChange::Delete => format!("Deleted cell {id} from {path}"),
                });
                if cell.follows_last_insert {
                    frame.line("It follows your last insert. cell_id=\"top\" would put a cell first.");
                }
                if cell.renumbers {
                    let way = if request.change == CellChange::Insert { "higher" } else { "lower" };
                    frame.line(&format!(
                        "The later cells' ids are their positions, so each cell-N is now one {way}."
                    ));
                }
            },
        ))
    }
}
