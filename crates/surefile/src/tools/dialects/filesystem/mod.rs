//! The results of the official MCP filesystem server's tools. Programs parse them, so their words are kept.

mod changes;
mod directories;
mod facts;
mod texts;
mod tree;

pub(crate) use changes::{diff, edited, made_directory, moved, wrote};
pub(crate) use directories::{list_directory, list_directory_with_sizes, search_files};
pub(crate) use facts::{get_file_info, list_allowed_directories};
pub(crate) use texts::{read_multiple_files, read_text_file};
pub(crate) use tree::directory_tree;

use crate::reply::Writer;
use crate::tools::Reader;

/// A reply that holds nothing but its result, not even a warning that is waiting to be sent.
fn plain_writer<'a>(reader: &Reader<'a>) -> Writer<'a> {
    reader.replies.bare_writer(reader.access.settings.budget(), Vec::new())
}
