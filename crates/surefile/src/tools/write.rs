//! `write`.

use surefile_text::{Target, count_lines};

use crate::api::call::Call;
use crate::base::permission::Act;
use crate::base::refusal::{Refusal, counted, display_path};
use crate::base::request::{LineEnding, WriteRequest};
use crate::change::ChangeSet;
use crate::format::{encoding_named, encoding_trait, endings_trait};
use crate::reply::Change;
use crate::store::ledger::Purpose;

impl Call<'_> {
    pub(crate) fn write(&self, request: &WriteRequest) -> Result<Change, Refusal> {
        let target = target_of(request)?;
        let file = self.roots.writable(&request.path, Act::Write)?;
        let locks = self.committer().lock(&[file.path()])?;
        let base = self.unchanged(file, Purpose::Write)?;
        let old_lines = base.original().map(|old| count_lines(old.document.text()));
        let plan = base.write(&request.content, target, self.settings)?;
        let changes_anything = plan.changes_anything();
        // The agent has just sent the text, so none of it is shown again.
        Ok(self.report_each(
            self.committer().commit("write", ChangeSet::from_plans(vec![plan]), locks)?,
            |frame, saved| {
                let (path, document) = (display_path(&saved.file.path), &saved.document);
                let mut facts = vec![counted(count_lines(document.text()), "line")];
                facts.extend(old_lines.map(|lines| format!("was {lines}")));
                facts.extend(encoding_trait(document.form()));
                facts.extend(endings_trait(document.endings()).map(str::to_owned));
                frame.line(&match saved.file.created() {
                    true => format!("Created {path} ({})", facts.join(", ")),
                    false if changes_anything => format!("Overwrote {path} ({})", facts.join(", ")),
                    false => format!("{path} already holds this content, so it was left as it is."),
                });
            },
        ))
    }
}

fn target_of(request: &WriteRequest) -> Result<Target, Refusal> {
    let encoding = request.encoding.as_deref().map(encoding_named).transpose()?;
    Ok(Target { encoding, crlf: request.line_ending.map(|ending| ending == LineEnding::Crlf) })
}
