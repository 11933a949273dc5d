//! From a request to the tool that carries it out, and from the tool's result to the words of the caller's dialect.

use crate::access::path::names_a_directory;
use crate::base::dialect::Dialect;
use crate::base::refusal::Refusal;
use crate::base::request::Request;
use crate::base::request::dialects::DialectRequest;
use crate::reply::{Reply, Reporter};
use crate::tools::dialects::{filesystem, text_editor};
use crate::tools::{Editor, Reader};

pub(super) fn dispatch(
    reader: &Reader<'_>,
    editor: &Editor<'_>,
    dialect: Dialect,
    request: Request,
) -> Result<Reply, Refusal> {
    let reporter = &Reporter { replies: reader.replies, access: reader.access };
    let is_filesystem = dialect == Dialect::Filesystem;
    Ok(match request {
        Request::Write(request) if is_filesystem => {
            filesystem::wrote(reporter, editor.write(&request)?, &request.path).into()
        }
        Request::MultiEdit(request) if is_filesystem => {
            let planned = editor.plan_edits(&request)?;
            // Saving consumes the old text, so the diff is made first.
            let diff = filesystem::diff(reporter, &planned.plans);
            filesystem::edited(reporter, editor.save(planned)?, &diff).into()
        }
        Request::Move(request) if is_filesystem => {
            filesystem::moved(reporter, editor.rename(&request)?, &request).into()
        }

        Request::Read(request) => reader.read(&request)?.into(),
        Request::Glob(request) => reader.glob(&request)?.into(),
        Request::Grep(request) => reader.grep(&request)?.into(),

        Request::Edit(ref request) if let Some(glob) = &request.glob => {
            reporter.edits(editor.edit_across(reader, request, glob)?).into()
        }
        Request::Edit(request) => reporter.edits(editor.edit_file(request)?).into(),
        Request::MultiEdit(request) => reporter.edits(editor.edit(&request)?).into(),
        Request::Write(request) if request.content.is_empty() && names_a_directory(&request.path) => {
            reporter.rearranged(editor.make_directory("write", &request.path)?).into()
        }
        Request::Write(request) if let Some(is_executable) = editor.mode_only(&request) => {
            reporter.rearranged(editor.set_executable(&request.path, is_executable)?).into()
        }
        Request::Write(request) => reporter.write(editor.write(&request)?).into(),
        Request::SheetEdit(request) => reporter.lines("", editor.sheet_edit(&request)?).into(),
        Request::NotebookEdit(request) => {
            reporter.cell(editor.notebook_edit(&request)?, request.change).into()
        }

        Request::Move(ref request) if let Some(lines) = request.lines() => {
            let done = editor.move_lines(lines)?;
            reporter.lines(&done.heading, done.committed).into()
        }
        Request::Move(request) => reporter.rearranged(editor.move_entry(&request)?).into(),
        Request::Copy(ref request) if let Some(lines) = request.lines() => {
            let done = editor.copy_lines(lines)?;
            reporter.lines(&done.heading, done.committed).into()
        }
        Request::Copy(request) => reporter.rearranged(editor.copy(&request)?).into(),
        Request::Delete(request) => reporter.rearranged(editor.delete(&request)?).into(),
        Request::History(request) => editor.history(&request)?.into(),
        Request::Undo(request) => reporter.undone(editor.undo(&request)?).into(),

        Request::Dialect(request) => dispatch_for_dialect(reader, editor, reporter, request)?,
    })
}

fn dispatch_for_dialect(
    reader: &Reader<'_>,
    editor: &Editor<'_>,
    reporter: &Reporter<'_>,
    request: DialectRequest,
) -> Result<Reply, Refusal> {
    Ok(match request {
        DialectRequest::Patch(sections) => reporter.lines("Success.", editor.patch(&sections)?).into(),
        DialectRequest::Insert { path, line, text } => {
            reporter.lines("", editor.insert(&path, line, &text)?).into()
        }
        DialectRequest::MakeDirectory(path) => {
            filesystem::made_directory(reporter, editor.make_directory("create_directory", &path)?, &path)
                .into()
        }

        DialectRequest::View(request) => text_editor::view(reader, &request)?.into(),
        DialectRequest::ReadPlain { request, is_head } => {
            filesystem::read_text_file(reader, &request, is_head)?.into()
        }
        DialectRequest::ReadMany(paths) => filesystem::read_multiple_files(reader, &paths)?.into(),
        DialectRequest::ReadMedia(path) => reader.read_media(&path)?.into(),
        DialectRequest::List(request) => filesystem::list_directory(reader, &request)?.into(),
        DialectRequest::ListSizes { request, by_size } => {
            filesystem::list_directory_with_sizes(reader, &request, by_size)?.into()
        }
        DialectRequest::Tree { path, excluded } => {
            filesystem::directory_tree(reader, &path, &excluded)?.into()
        }
        DialectRequest::Find { request, pattern, excluded } => {
            filesystem::search_files(reader, &request, &pattern, &excluded)?.into()
        }
        DialectRequest::Status(path) => filesystem::get_file_info(reader, &path)?.into(),
        DialectRequest::Roots => filesystem::list_allowed_directories(reader).into(),
    })
}
