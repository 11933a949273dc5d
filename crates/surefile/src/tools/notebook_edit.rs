//! `notebook_edit`.

use surefile_text::names::escaped;

use super::arguments::{Kind, Parameter};
use super::{Effect, Tool};
use crate::api::call::Call;
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::change::ChangeSet;
use crate::reply::{Change, Reply};
use crate::store::ledger::Purpose;
use crate::tools::request::{CellChange, CellType, NotebookEditRequest, TextEdit};

pub(super) const TOOL: Tool = Tool {
    name: "notebook_edit",
    description: "Change a notebook cell. insert goes after cell_id, or first.",
    parameters: &[
        Parameter::required("notebook_path", Kind::Path, ""),
        Parameter::optional("new_source", Kind::Text, ""),
        Parameter::optional("cell_id", Kind::Name, ""),
        Parameter::optional("cell_type", Kind::Choice(&["code", "markdown", "raw"]), ""),
        Parameter::optional("edit_mode", Kind::Choice(&["replace", "insert", "delete"]), ""),
    ],
    effect: Effect::Changes,
    run: |call, mut arguments| {
        let change = match arguments.take_text("edit_mode").as_deref() {
            Some("insert") => CellChange::Insert,
            Some("delete") => CellChange::Delete,
            _ => CellChange::Replace,
        };
        let source = arguments.take_text("new_source").or((change == CellChange::Delete).then(String::new));
        let kind = arguments.take_text("cell_type");
        let request = NotebookEditRequest {
            path: arguments.take_text("notebook_path").unwrap_or_default().into(),
            source: source.ok_or(Problem::MissingArgument { tool: "notebook_edit", name: "new_source" })?,
            cell_id: arguments.take_text("cell_id"),
            cell_type: [CellType::Code, CellType::Markdown, CellType::Raw]
                .into_iter()
                .find(|known| Some(known.name()) == kind.as_deref()),
            change,
        };
        call.notebook_edit(&request).map(Reply::Change)
    },
};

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
