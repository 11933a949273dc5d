//! Guards that go by the name of an Office file: it must not get plain text, and its program may have it open.

use std::ffi::OsStr;
use std::path::Path;

use super::Operation;
use crate::access::path::{Location, Roots};
use crate::base::refusal::{Code, Doubt, Problem, Refusal, display_path};
use crate::format::extension_of;

const PACKAGES: [&str; 20] = [
    "docx", "docm", "dotx", "dotm", "xlsx", "xlsm", "xlsb", "xltx", "xltm", "pptx", "pptm", "ppsx", "potx",
    "odt", "ods", "odp", "ott", "ots", "otp", "epub",
];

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
        has_extension(path, &PACKAGES)
    };
    if is_misnamed { Err(Problem::TextAsDocument { path }.into()) } else { Ok(()) }
}

/// The doubt about changing a document that has a lock file beside it.
pub(super) fn doubt_about_lock(roots: &Roots, path: &Path) -> Option<Doubt> {
    if !has_extension(path, &PACKAGES) && !has_extension(path, &OLD_FORMATS) && !has_extension(path, &["rtf"])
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
