//! The listeners that the settings `syntax_check` and `lsp` ask for.

use std::sync::Arc;

use surefile_check::{Batch, ChangeKind, FileChange, LanguageServer};

use super::{Event, Listeners, Moment, Notice};
use crate::base::changed_file::Action;
use crate::config::settings::{Lsp, Settings};

impl Listeners {
    pub(crate) fn add_built_in(&mut self, settings: &Settings) {
        #[cfg(feature = "syntax")]
        if settings.syntax_check {
            self.add_syntax_check();
        }
        let servers = match &settings.lsp {
            Lsp::Auto => LanguageServer::known(self.is_one_shot),
            Lsp::Named(configs) => configs.iter().cloned().map(LanguageServer::new).collect(),
        };
        for server in servers.into_iter().map(Arc::new) {
            let judge = server.clone();
            self.add(
                Moment::AfterSave,
                move |path, _| judge.cares_about(path),
                Arc::new(move |notice| server.tell(batch_of(notice))),
            );
        }
    }

    #[cfg(feature = "syntax")]
    fn add_syntax_check(&mut self) {
        use surefile_check::SyntaxCheck;

        let check = std::sync::Mutex::new(SyntaxCheck::default());
        let callback = move |notice: Notice| {
            for event in notice.events() {
                let found = texts_of(event).and_then(|(old, new)| {
                    crate::base::lock_ignoring_poison(&check).check(event.path(), &old, &new)
                });
                if let Some(flaw) = found {
                    let detail = flaw.detail.map(|detail| format!(": {detail}")).unwrap_or_default();
                    notice.warn(format!(
                        "new syntax error in {}, near line {}{detail}",
                        event.path().display(),
                        flaw.line
                    ));
                }
            }
        };
        self.add(Moment::DuringSave, |path, _| SyntaxCheck::supports(path), Arc::new(callback));
    }
}

fn batch_of(notice: Notice) -> Batch {
    let change = |event: &Event| {
        let kind = match (event.action(), event.source()) {
            (_, Some(source)) => ChangeKind::Moved(source.into()),
            (Action::Create, _) => ChangeKind::Created,
            (Action::Delete, _) => ChangeKind::Deleted,
            _ => ChangeKind::Changed,
        };
        FileChange { path: event.path().into(), kind, texts: texts_of(event) }
    };
    let delivery = notice.delivery();
    Batch {
        changes: notice.events().iter().map(change).collect(),
        roots: notice.roots().to_vec(),
        warn: Arc::new(move |text| delivery.warn(text)),
        hold: Box::new(notice),
    }
}

fn texts_of(event: &Event) -> Option<(Arc<str>, Arc<str>)> {
    let old = event.old_text.clone().or_else(|| (event.action() == Action::Create).then(|| "".into()));
    old.zip(event.new_text.clone())
}
