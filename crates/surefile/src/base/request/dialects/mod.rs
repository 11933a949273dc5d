//! The tools that imitate other products' tools. Each parses its arguments into a [`Request`].

pub(super) mod apply_patch;
pub(super) mod filesystem;
pub(super) mod text_editor;

use std::path::PathBuf;

use surefile_text::patch::Section;

#[cfg(feature = "tokio")]
use super::Claim;
use super::{Kind, Parameter, ReadRequest, Request};

const PATH_DESCRIPTION: &str = "Absolute, or relative to the first root.";
const PATH: Parameter = Parameter::required("path", Kind::Path, PATH_DESCRIPTION);

/// The requests that only a dialect makes.
#[derive(Clone, Debug)]
#[allow(unnameable_types, missing_docs, reason = "only the dialects make these")]
pub enum DialectRequest {
    /// Applies the sections of a patch as one change.
    Patch(Vec<Section>),
    /// Inserts text after a line, or at the top for line 0.
    Insert { path: PathBuf, line: usize, text: String },
    /// Makes a directory and those above it, unless it exists.
    MakeDirectory(PathBuf),
    /// Like a native read, but lists a directory two levels deep.
    View(ReadRequest),
    /// Reads text without line numbers. With `is_head`, stopping at the limit needs no notice.
    ReadPlain { request: ReadRequest, is_head: bool },
    /// Reads several texts without line numbers.
    ReadMany(Vec<PathBuf>),
    /// Reads an image, or any other file as its bytes.
    ReadMedia(PathBuf),
    /// Lists the names in a directory.
    List(ReadRequest),
    /// Lists a directory with sizes, sorted by name or by size.
    ListSizes { request: ReadRequest, by_size: bool },
    /// Lists all that is below a directory.
    Tree { path: PathBuf, excluded: Vec<String> },
    /// Finds files and directories by their paths.
    Find { request: ReadRequest, pattern: String, excluded: Vec<String> },
    /// Tells the size, times and permissions of a file.
    Status(PathBuf),
    /// Lists the roots.
    Roots,
}

#[cfg(feature = "tokio")]
impl DialectRequest {
    pub(super) fn claim(&self) -> Claim {
        match self {
            Self::Patch(_) => Claim::ANY_CHANGE,
            Self::Insert { path, .. } | Self::MakeDirectory(path) => Claim::to_change([path]),
            Self::View(request)
            | Self::List(request)
            | Self::ReadPlain { request, .. }
            | Self::ListSizes { request, .. }
            | Self::Find { request, .. } => Claim::to_read([&request.path]),
            Self::ReadMedia(path) | Self::Tree { path, .. } | Self::Status(path) => Claim::to_read([path]),
            Self::ReadMany(paths) => Claim::to_read(paths),
            Self::Roots => Claim::to_read([]),
        }
    }
}

impl From<DialectRequest> for Request {
    fn from(request: DialectRequest) -> Self {
        Self::Dialect(request)
    }
}
