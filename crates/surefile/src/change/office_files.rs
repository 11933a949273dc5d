//! Guards that go by the name of an Office file: it must not get plain text, and its program may have it open.

use std::ffi::OsStr;
use std::path::Path;

use surefile_text::{Detector, Hints};

use super::Operation;
use crate::access::path::{Location, Roots};
use crate::base::refusal::{Code, Doubt, Problem, Refusal, display_path};
use crate::disk::Kind;
use crate::format::{extension_of, names_a_package};

/// Some text files have these extensions too, and Office opens RTF and HTML under them.
const OLD_FORMATS: [&str; 3] = ["doc", "xls", "ppt"];

/// Refuses to store plain text under the name of an Office file or a PDF, where it would pass for one and not open.
pub(super) fn require_fitting_name(file: &Location, operation: Operation<'_>) -> Result<(), Refusal> {
    let has_content = file.status().is_some_and(|status| status.len > 0);
    let content = match operation {
        Operation::Write { content, .. } => content,
        Operation::Append { text, .. } if !has_content => text,
        Operation::Replace(edits) if edits[0].old.is_empty() && !has_content => &edits[0].new,
        _ => return Ok(()),
    };
    let path = file.path();
    let is_misnamed = if has_extension(path, &OLD_FORMATS) {
        !has_content && !content.trim_start().starts_with(['<', '{'])
    } else if has_extension(path, &["pdf"]) {
        !content.starts_with("%PDF-")
    } else {
        names_a_package(extension_of(path))
    };
    if is_misnamed { Err(Problem::TextAsDocument { path }.into()) } else { Ok(()) }
}

/// Whether the file has a PDF's name and is not empty.
pub(super) fn may_be_real_pdf(file: &Location) -> bool {
    has_extension(file.path(), &["pdf"]) && file.status().is_some_and(|status| status.len > 0)
}

/// Like [`require_fitting_name`], for a text file that is copied or moved from another extension to such a name.
pub(crate) fn require_fitting_new_name(from: &Location, to: &Location) -> Result<(), Refusal> {
    let path = to.path();
    let is_document = names_a_package(extension_of(path)) || has_extension(path, &["pdf"]);
    let is_file = from.status().is_some_and(|status| status.kind == Kind::File);
    if !is_document || !is_file || has_extension(from.path(), &[extension_of(path)]) {
        return Ok(());
    }
    let Ok(Some((file, _))) = from.open_without_approval() else { return Ok(()) };
    let mut buffer = [0; 1024];
    let count = file.read_at(0, &mut buffer).map_err(|error| from.cannot_read(error))?;
    let head = &buffer[..count];
    let is_text = !head.is_empty() && Detector::new(head, Hints::default()).is_ok();
    if is_text && memchr::memmem::find(head, b"%PDF-").is_none() {
        return Err(Problem::TextAsDocument { path }.into());
    }
    Ok(())
}

/// An RTF document ends at the brace that closes its first one.
pub(super) fn warning_about_appending(text: &str) -> Option<String> {
    let count = |brace: &str| text.matches(brace).count() - text.matches(&format!("\\{brace}")).count();
    let is_whole_rtf = text.starts_with("{\\rtf") && count("{") <= count("}");
    is_whole_rtf.then(|| {
        "the text is after the last } of this RTF document, where no program shows it. Undo, and add it before that with edit.".into()
    })
}

/// The doubt about changing a document that has a lock file beside it.
pub(super) fn doubt_about_lock(roots: &Roots, path: &Path) -> Option<Doubt> {
    if !names_a_package(extension_of(path))
        && !has_extension(path, &OLD_FORMATS)
        && !has_extension(path, &["rtf"])
    {
        return None;
    }
    let location = roots.find_again(path).ok()??;
    let exists = |name: &String| location.dir().status(OsStr::new(name)).is_ok_and(|status| status.is_some());
    let lock = lock_names(path.file_name()?.to_str()?).find(exists)?;
    Some(Doubt {
        code: Code::Confirm,
        loss: format!(
            "an office program has {} open, as its lock file {} shows, so its next save would overwrite this change.",
            display_path(path),
            display_path(Path::new(&lock)),
        ),
        lines: Vec::new(),
        remedy: "Ask the user to save and close it first.".into(),
    })
}

/// LibreOffice's name for a lock file, and Microsoft Office's. Word drops up to two characters from the start of the
/// document's name, depending on its length.
fn lock_names(name: &str) -> impl Iterator<Item = String> {
    let owner_files = name.char_indices().take(3).map(|(start, _)| format!("~${}", &name[start..]));
    [format!(".~lock.{name}#")].into_iter().chain(owner_files)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = extension_of(path);
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
