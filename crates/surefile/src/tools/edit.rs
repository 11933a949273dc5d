//! `edit`.

use surefile_text::{Excerpt, Passage, Target, with_lf};

use super::Tool;
use super::arguments::{Kind, Parameter};
use super::frame::Frame;
use crate::call::Call;
use crate::diff_text;
use crate::ledger::Purpose;
use crate::path::Permitted;
use crate::plan::{Miss, Plan};
use crate::refusal::{Problem, Refusal, counted, shown};
use crate::reply::{Change, ChangedFile, Reply};
use crate::request::EditRequest;

pub(super) const TOOL: Tool = Tool {
    name: "edit",
    description: "Replace text in a file, among lines that you have been shown. old_string must match in exactly one \
        place: copy it from the file without line numbers, and make it just long enough to be unique. \
        The file keeps its encoding and line endings. The reply shows the result, so there is no need to read it again.",
    parameters: &[
        Parameter::required("file_path", Kind::Path, super::PATH),
        Parameter::required("old_string", Kind::Text, "The text to replace."),
        Parameter::required("new_string", Kind::Text, "The text to put there, taken literally."),
        Parameter::optional("replace_all", Kind::Flag, "Replace every match."),
        Parameter::optional("dry_run", Kind::Flag, "Show the diff and save nothing."),
    ],
    is_read_only: false,
    run: |call, mut arguments| {
        let [path, old, new] = ["file_path", "old_string", "new_string"]
            .map(|name| arguments.take_text(name).unwrap_or_default());
        let request = EditRequest::new(path, old, new)
            .replace_all(arguments.flag("replace_all"))
            .dry_run(arguments.flag("dry_run"));
        call.edit(&request).map(Reply::Change)
    },
};

impl Call<'_> {
    pub(crate) fn edit(&self, request: &EditRequest) -> Result<Change, Refusal> {
        let file = self.roots.permit_change(&request.path, self.settings)?;
        if request.dry_run {
            return Ok(self.dry_run(self.plan_edit(file, request)?));
        }
        let locks = self.lock(&[file.path()])?;
        let plan = self.plan_edit(file, request)?;
        let places = plan.outcome().places;
        let (saved, mut report) = self.commit(vec![plan], locks)?;
        report.warnings.extend(self.workspace.take_warnings());
        let mut frame = Frame::new(self.settings.budget(), report.warnings);
        let mut files = Vec::new();
        for saved in saved {
            let path = shown(&saved.path);
            frame.line(&match places {
                _ if saved.created => format!("Created {path}"),
                1 => format!("Edited {path}"),
                _ => format!("Edited {path} in {}", counted(places, "place")),
            });
            report.notes.drain(..).for_each(|note| frame.line(&note));
            let excerpt = Excerpt::of_changes(saved.document.text(), saved.changed, frame.room().half());
            frame.push(&excerpt.numbered);
            self.ledger.record_shown(
                &saved.path,
                saved.fingerprint,
                &saved.document.to_bytes(excerpt.shown).collect::<Vec<_>>(),
            );
            if let Some(outside) = saved.merged.filter(|outside| !outside.hunks.is_empty()) {
                frame.line("Someone else had changed the file after you read it. That change is kept:");
                frame.push(&diff_text::render(&outside.hunks, 0, frame.room()));
            }
            files.push(ChangedFile { path: saved.path, created: saved.created, passages: saved.passages });
        }
        let (text, warnings) = frame.finish();
        Ok(Change { text, files, is_dry_run: false, warnings })
    }

    fn plan_edit(&self, file: Permitted, request: &EditRequest) -> Result<Plan, Refusal> {
        if with_lf(&request.old) == with_lf(&request.new) {
            return Err(Problem::NoChange { but_for_endings: request.old != request.new }.into());
        }
        if request.old.is_empty() {
            return self.ledger.unchanged(file, Purpose::Fill, self.settings)?.write(
                &request.new,
                Target::default(),
                self.settings,
            );
        }
        let base = self.ledger.unchanged(file, Purpose::Edit, self.settings)?;
        let Some(fingerprint) = base.original().map(|original| original.fingerprint) else {
            return Err(self.roots.not_found(base.file()));
        };
        let path = base.file().path().to_owned();
        base.replace(request, self.settings).map_err(|Miss { refusal, shown }| {
            self.ledger.record_shown(&path, fingerprint, &shown);
            refusal
        })
    }

    fn dry_run(&self, plan: Plan) -> Change {
        let (base, outcome) = plan.into_parts();
        let (path, created) = (base.file().path(), base.original().is_none());
        let mut frame = Frame::new(self.settings.budget(), Vec::new());
        frame.line(&format!(
            "Dry run: nothing was saved. This would {} {}",
            if created { "create" } else { "edit" },
            shown(path)
        ));
        frame.push(&diff_text::render(outcome.passages.iter().flat_map(Passage::hunks), 2, frame.room()));
        let (text, warnings) = frame.finish();
        Change {
            text,
            files: vec![ChangedFile { path: path.into(), created, passages: outcome.passages }],
            is_dry_run: true,
            warnings,
        }
    }
}
