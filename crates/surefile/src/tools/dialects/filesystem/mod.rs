//! The results of the official MCP filesystem server's tools. Programs parse them, so their words are kept.

mod changes;
mod directories;
mod facts;
mod texts;
mod tree;

pub(crate) use changes::{create_directory, edit_file, move_file, write_file};
pub(crate) use directories::{list_directory, list_directory_with_sizes, search_files};
pub(crate) use facts::{get_file_info, list_allowed_directories};
pub(crate) use texts::{read_multiple_files, read_text_file};
pub(crate) use tree::directory_tree;
