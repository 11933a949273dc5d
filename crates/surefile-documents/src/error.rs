//! Why a document or an archive cannot be read.

use std::{fmt, io};

use serde::{Deserialize, Serialize};
use zip::result::ZipError;

use crate::{MAX_ARCHIVE_DEPTH, MAX_MEMBERS, MAX_UNPACKED_BYTES};

/// The result of reading a document or an archive.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a document or an archive cannot be read. `Display` gives a clause, such as "it needs a password".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Error {
    /// It is damaged. The text says how, and quotes none of the document's text.
    Corrupt(String),
    /// It is past a limit.
    TooLarge(Limit),
    /// It needs a password.
    Encrypted,
    /// It is sound, but in a form that cannot be read. The text names the form, as in "Word 97-2003 document".
    Unsupported(String),
}

/// A limit that a document or an archive has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    /// [`MAX_UNPACKED_BYTES`].
    UnpackedBytes,
    /// [`MAX_MEMBERS`].
    Members,
    /// [`MAX_ARCHIVE_DEPTH`].
    ArchiveDepth,
    /// The memory that the system gives this process.
    Memory,
}

impl Error {
    /// An [`Error::Corrupt`] with this reason.
    pub fn corrupt(reason: impl fmt::Display) -> Self {
        Self::Corrupt(reason.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Corrupt(reason) => write!(f, "it is damaged ({reason})"),
            Self::TooLarge(limit) => limit.fmt(f),
            Self::Encrypted => f.write_str("it needs a password"),
            Self::Unsupported(form) => write!(f, "its form ({form}) is not supported"),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnpackedBytes => write!(f, "it unpacks to more than {} GiB", MAX_UNPACKED_BYTES >> 30),
            Self::Members => write!(f, "it has more than {MAX_MEMBERS} members"),
            Self::ArchiveDepth => write!(f, "it lies more than {MAX_ARCHIVE_DEPTH} archives deep"),
            Self::Memory => f.write_str("there is not enough memory to unpack it"),
        }
    }
}

impl std::error::Error for Error {}

/// A reader can pass an [`Error`] through `io::Error::other`, and this conversion takes it out again.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::OutOfMemory {
            return Self::TooLarge(Limit::Memory);
        }
        error.downcast().unwrap_or_else(Self::corrupt)
    }
}

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) | ZipError::InvalidPassword => {
                Self::Encrypted
            }
            ZipError::CompressionMethodNotSupported(method) => {
                Self::Unsupported(format!("ZIP compression method {method}"))
            }
            ZipError::InvalidArchive(reason) if reason.contains("find EOCD") => {
                Self::corrupt("it is cut off")
            }
            error => Self::corrupt(error),
        }
    }
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::TooLarge(Limit::Memory)
    }
}
