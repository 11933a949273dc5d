//! The size limits that several layers share.

/// The most bytes that a file may have before or after a change.
pub(crate) const LARGEST_FILE: u64 = 1 << 30;
/// The most bytes of an image, a PDF or a notebook, which must be loaded whole.
pub(crate) const LARGEST_MEDIA: u64 = 512 << 20;
/// About how many bytes are kept of a diff that is too large to keep whole.
pub(crate) const ABRIDGED_DIFF: usize = 256 << 10;
/// A larger file is read in pieces, and the ledger keeps only its hash.
pub(crate) const LARGEST_KEPT: u64 = 8 << 20;
/// The most files and directories that one call copies or deletes.
pub(crate) const MOST_TREE_ENTRIES: usize = 20_000;
/// Stands for the length of a file that would have to be decompressed whole to measure it.
pub(crate) const UNKNOWN_LEN: u64 = u64::MAX;
