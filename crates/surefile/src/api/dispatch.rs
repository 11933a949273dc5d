//! From a request to the tool that carries it out.

use super::call::Call;
use crate::access::path::names_a_directory;
use crate::base::dialect::Dialect;
use crate::base::refusal::Refusal;
use crate::base::request::Request;
use crate::base::request::dialects::DialectRequest;
use crate::reply::Reply;
use crate::tools::dialects::{filesystem, text_editor};

pub(super) fn dispatch(call: &Call<'_>, request: Request) -> Result<Reply, Refusal> {
    let is_filesystem = call.tool_names.dialect == Dialect::Filesystem;
    Ok(match request {
        Request::Write(request) if is_filesystem => filesystem::write_file(call, &request)?.into(),
        Request::MultiEdit(request) if is_filesystem => filesystem::edit_file(call, &request)?.into(),
        Request::Move(request) if is_filesystem => filesystem::move_file(call, &request)?.into(),

        Request::Read(request) => call.reader().read(&request)?.into(),
        Request::Glob(request) => call.reader().glob(&request)?.into(),
        Request::Grep(request) => call.reader().grep(&request)?.into(),

        Request::Edit(request) => call.reporter().edits(call.editor().edit(&request.into_list())?).into(),
        Request::MultiEdit(request) => call.reporter().edits(call.editor().edit(&request)?).into(),
        Request::Write(request) if request.content.is_empty() && names_a_directory(&request.path) => {
            call.reporter().rearranged(call.editor().make_directory("write", &request.path)?).into()
        }
        Request::Write(request) if let Some(is_executable) = request.mode_only() => {
            call.reporter().rearranged(call.editor().set_executable(&request.path, is_executable)?).into()
        }
        Request::Write(request) => call.reporter().write(call.editor().write(&request)?).into(),
        Request::SheetEdit(request) => call.reporter().lines("", call.editor().sheet_edit(&request)?).into(),
        Request::NotebookEdit(request) => {
            call.reporter().cell(call.editor().notebook_edit(&request)?, request.change).into()
        }

        Request::Move(request) => call.reporter().rearranged(call.editor().move_entry(&request)?).into(),
        Request::Copy(request) => call.reporter().rearranged(call.editor().copy(&request)?).into(),
        Request::Delete(request) => call.reporter().rearranged(call.editor().delete(&request)?).into(),
        Request::History(request) => call.editor().history(&request)?.into(),
        Request::Undo(request) => call.reporter().undone(call.editor().undo(&request)?).into(),

        Request::Dialect(request) => dispatch_for_dialect(call, request)?,
    })
}

fn dispatch_for_dialect(call: &Call<'_>, request: DialectRequest) -> Result<Reply, Refusal> {
    Ok(match request {
        DialectRequest::Patch(sections) => {
            call.reporter().lines("Success.", call.editor().patch(&sections)?).into()
        }
        DialectRequest::Insert { path, line, text } => {
            call.reporter().lines("", call.editor().insert(&path, line, &text)?).into()
        }

        DialectRequest::MakeDirectory(path) => filesystem::create_directory(call, &path)?.into(),

        DialectRequest::View(request) => text_editor::view(call, &request)?.into(),
        DialectRequest::ReadPlain { request, is_head } => {
            filesystem::read_text_file(call, &request, is_head)?.into()
        }
        DialectRequest::ReadMany(paths) => filesystem::read_multiple_files(call, &paths)?.into(),
        DialectRequest::ReadMedia(path) => call.reader().read_media(&path)?.into(),
        DialectRequest::List(request) => filesystem::list_directory(call, &request)?.into(),
        DialectRequest::ListSizes { request, by_size } => {
            filesystem::list_directory_with_sizes(call, &request, by_size)?.into()
        }
        DialectRequest::Tree { path, excluded } => filesystem::directory_tree(call, &path, &excluded)?.into(),
        DialectRequest::Find { request, pattern, excluded } => {
            filesystem::search_files(call, &request, &pattern, &excluded)?.into()
        }
        DialectRequest::Status(path) => filesystem::get_file_info(call, &path)?.into(),
        DialectRequest::Roots => filesystem::list_allowed_directories(call).into(),
    })
}
