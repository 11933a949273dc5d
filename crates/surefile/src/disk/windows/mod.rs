//! The disk operations of Windows.

mod attributes;
mod handle;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

pub(super) use attributes::{copy_metadata, has_same_uncopied_metadata, restore_metadata, restore_mode};
pub(super) use handle::{Handle, has_writer};

use self::attributes::{ARCHIVE, NORMAL, READ_ONLY};
use super::{Kind, Status, windows_names};

const ERROR_INVALID_FUNCTION: i32 = 1;
const ERROR_NOT_SUPPORTED: i32 = 50;
const ERROR_INVALID_PARAMETER: i32 = 87;

/// A file's attributes, and the mode that is nearest to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileAccess {
    mode: u32,
    attributes: u32,
}

impl FileAccess {
    pub(crate) fn mode(self) -> u32 {
        self.mode
    }

    /// Whether someone has marked the file read-only.
    pub(crate) fn is_read_only(self) -> bool {
        self.mode & 0o222 == 0
    }
}

/// Whether the file system has no such operation.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    // FAT and network shares answer with any of these.
    error.kind() == io::ErrorKind::Unsupported
        || matches!(
            error.raw_os_error(),
            Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED | ERROR_INVALID_PARAMETER)
        )
}

/// Whether the system forbids an operation, as opposed to having failed at it.
pub(crate) fn is_forbidden(error: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy, WouldBlock};
    // Most programs that hold a file open let others write to it, but not rename it.
    matches!(error.kind(), PermissionDenied | WouldBlock | ResourceBusy | CrossesDevices | ReadOnlyFilesystem)
}

pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_wide(&windows_names::utf16_units(&bytes)).into()
}

/// Only tells whether the path exists. That is enough, since Windows lets nobody replace a database that is open.
pub(crate) fn file_id(path: &Path) -> Option<(u64, u64)> {
    path.exists().then_some((0, 0))
}

/// Like [`file_id`], but `None` for an empty file too.
pub(crate) fn file_id_unless_empty(path: &Path) -> Option<(u64, u64)> {
    (std::fs::metadata(path).ok()?.len() > 0).then_some((0, 0))
}

pub(super) fn non_appending_writer(_: &Path) -> Option<u32> {
    None
}

pub(super) fn file_status(file: &File) -> io::Result<Status> {
    let metadata = file.metadata()?;
    let numbers = winapi_util::file::information(file)?;
    let kind = kind_of(metadata.file_type());
    let attributes = metadata.file_attributes() & !(ARCHIVE | NORMAL);
    let mode = match kind {
        // On a directory, the read-only attribute only tells Explorer to look for a custom icon or view.
        Kind::Directory | Kind::Symlink => 0o777,
        _ if attributes & READ_ONLY != 0 => 0o444,
        _ => 0o666,
    };
    Ok(Status {
        kind,
        len: metadata.len(),
        modified: metadata.modified().ok(),
        identity: (numbers.volume_serial_number(), numbers.file_index()),
        links: numbers.number_of_links(),
        access: FileAccess { mode, attributes },
    })
}

/// The standard library gives only the time of modification, which a program can set back.
pub(super) fn change_time(file: &File) -> io::Result<Option<Duration>> {
    Ok(file.metadata()?.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()))
}

/// On FAT and on shares, a deleted file keeps its name until its last handle is closed.
pub(super) fn vanishes_while_open(_: &File) -> bool {
    false
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// New directories inherit their parent's ACL. Inside the user's profile, that admits no other user.
pub(super) fn create_private_dirs(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub(super) fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Windows allows millions of open handles.
pub(super) fn open_file_limit() -> u64 {
    u64::MAX
}

pub(super) fn check_size_limit(_end: u64) -> io::Result<()> {
    Ok(())
}

/// On Windows, a write clears no attribute.
pub(super) fn set_mode(_: &File, _: FileAccess) -> io::Result<()> {
    Ok(())
}

/// A junction counts as a symbolic link. Other reparse points, such as a file in a cloud drive, do not.
fn kind_of(kind: std::fs::FileType) -> Kind {
    match kind {
        _ if kind.is_symlink() => Kind::Symlink,
        _ if kind.is_dir() => Kind::Directory,
        _ => Kind::File,
    }
}
