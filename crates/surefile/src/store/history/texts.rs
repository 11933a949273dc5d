//! A file's whole text before or after a past change, worked back from the file as it is now.

use std::path::{Path, PathBuf};

use surefile_text::{Binary, Document};

use super::{Done, Filter, Record, Row, Visible, What};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::names::moved_path;
use crate::base::refusal::{Problem, Refusal};
use crate::config::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Before,
    After,
}

/// What has become of a file since some moment.
struct Trail<'a> {
    /// The steps that changed its content, the earliest first, each as its change and its place in that.
    steps: Vec<(&'a Row, usize)>,
    /// `None` if the last of those deleted it.
    name: Option<PathBuf>,
}

impl Visible<'_> {
    /// A file's text just before or after a change. It is empty where there was no file.
    pub(crate) fn text_around(
        &self,
        id: u64,
        asked: &Path,
        side: Side,
        settings: &Settings,
    ) -> Result<String, Refusal> {
        let row = self.numbered(id)?;
        let record = self.store.load(row.id)?;
        let location = self.roots.locate(asked)?;
        let path = location.path();
        // A rewind can touch one name several times.
        let mut touches = record.steps.iter().enumerate().filter_map(|(index, done)| match &done.what {
            What::Content { old, new, .. } if done.path == path => Some((index, *old, *new)),
            _ => None,
        });
        let (next_step, wanted) = match side {
            Side::Before => touches.next().map(|(index, old, _)| (index, old.map(|old| old.0))),
            Side::After => touches.next_back().map(|(index, _, new)| (index + 1, new)),
        }
        .ok_or(Problem::NotInChange { path, id })?;
        let Some(wanted) = wanted else { return Ok(String::new()) };

        let mut rows = self.list(None, Filter { first_id: row.id, ..Filter::default() }, usize::MAX)?;
        rows.reverse();
        let trail = self.trail(path, &rows, next_step)?;
        let bytes = self.work_back(&trail, wanted)?.ok_or(Problem::TextGone { path, id })?;
        let encoding = surefile_text::detect(&bytes, location.hints(settings, None))
            .map_err(|Binary(what)| Problem::Binary { path, what, len: bytes.len() as u64 })?;
        Ok(Document::new(bytes, encoding).text().into())
    }

    /// Follows a file through these changes, from a step of the first.
    fn trail<'a>(&self, path: &Path, rows: &'a [Row], first_step: usize) -> Result<Trail<'a>, Refusal> {
        let (mut name, mut steps) = (path.to_owned(), Vec::new());
        for (number, row) in rows.iter().enumerate() {
            if !row.paths.iter().any(|path| name.starts_with(path)) {
                continue;
            }
            let skipped = if number == 0 { first_step } else { 0 };
            for (index, done) in self.store.load(row.id)?.steps.iter().enumerate().skip(skipped) {
                match &done.what {
                    What::Content { new, .. } if done.path == name => {
                        steps.push((row, index));
                        if new.is_none() {
                            return Ok(Trail { steps, name: None });
                        }
                    }
                    What::Moved(source, _) if let Some(moved) = moved_path(&name, source, &done.path) => {
                        name = moved
                    }
                    _ => {}
                }
            }
        }
        Ok(Trail { steps, name: Some(name) })
    }

    /// `None` if another program's change is in the way. The fingerprint proves any other result right.
    fn work_back(&self, trail: &Trail<'_>, wanted: Fingerprint) -> Result<Option<Vec<u8>>, Refusal> {
        let mut bytes = trail.name.as_deref().and_then(|name| self.bytes_now(name)).unwrap_or_default();
        let mut fingerprint = Fingerprint::of(&bytes);
        for &(row, index) in trail.steps.iter().rev() {
            if fingerprint == wanted {
                break;
            }
            if let Some(earlier) = taken_back(&self.store.load(row.id)?, index, &bytes, fingerprint) {
                (fingerprint, bytes) = (Fingerprint::of(&earlier), earlier);
            }
        }
        Ok((fingerprint == wanted).then_some(bytes))
    }

    fn bytes_now(&self, path: &Path) -> Option<Vec<u8>> {
        let (file, status) = self.roots.find_again(path).ok()??.open_unasked().ok()??;
        file.read_all(status.len, LARGEST_FILE).ok()?
    }
}

/// `None` unless the step left these bytes. It may never have been saved, or a person may have reverted it.
fn taken_back(record: &Record, index: usize, bytes: &[u8], fingerprint: Fingerprint) -> Option<Vec<u8>> {
    match record.steps.get(index)? {
        Done { what: What::Content { new, undo, .. }, .. } if new.is_none_or(|new| new == fingerprint) => {
            record.restore(undo, bytes)
        }
        _ => None,
    }
}
