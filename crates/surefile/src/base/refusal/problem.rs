//! The causes of refusals that are worded the same in every dialect. `wording.rs` has their text.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use surefile_media::Fault;

#[derive(Debug)]
#[cfg_attr(not(feature = "tokio"), expect(dead_code, reason = "only async calls use `Panicked`"))]
pub(crate) enum Problem<'a> {
    // The call.
    UnknownTool { name: &'a str, known: Vec<&'static str> },
    NotUnicode,
    JsonTooDeep,
    NotJson { cause: String },
    NotAnObject { tool: &'a str },
    UnknownArgument { tool: &'a str, name: &'a str, near: Option<&'static str>, known: Vec<&'static str> },
    MissingArgument { tool: &'a str, name: &'static str },
    BadValue { name: &'static str, wanted: &'a str },
    TooManyEdits { count: usize },
    LineBreakInPattern,
    // `literal` is the pattern that would find exactly the text that was sent.
    BadPattern { name: &'static str, cause: &'a str, literal: &'a str },
    UnknownFileType { name: &'a str, near: Vec<&'a str> },
    MalformedPatch(surefile_text::patch::Malformed),
    NamedTwice { path: &'a Path },
    Cancelled,

    Panicked,

    // The path.
    OutsideRoots { path: &'a Path, roots: Vec<PathBuf> },
    StateDenied,
    Denied { path: &'a Path, rule: &'a str, act: crate::base::permission::Act },
    DeniedWithin { path: &'a Path },
    BadRules { cause: String },
    NotFound { path: &'a Path, missing_dir: Option<PathBuf>, near: Vec<PathBuf>, within: &'a Path },
    NotADirectory { path: &'a Path },
    NotRegular { path: &'a Path, what: &'static str },
    Binary { path: &'a Path, what: &'static str, len: u64 },
    ReadOnlyMode,
    ReadOnlyFile { path: &'a Path },

    // The ledger.
    Deleted { path: &'a Path },
    UnseenButShown { path: &'a Path },

    // The plan.
    TwoNames { path: &'a Path, other: &'a Path },
    FileTooLarge { path: &'a Path },

    // Images, PDF and notebooks.
    MediaTooLarge { path: &'a Path },
    BlobTooLarge { path: &'a Path },
    Undecodable { path: &'a Path, fault: Fault },
    RendererDied { path: &'a Path },
    RenderingTooSlow { path: &'a Path },
    WrongRenderer,
    BadRegion { path: &'a Path, width: u32, height: u32 },
    UnsupportedImage { path: &'a Path, format: &'static str },
    BadPages { path: &'a Path, total: u64 },
    // Plain text would be stored as an Office file or a PDF.
    TextAsDocument { path: &'a Path },
    IsANotebook { path: &'a Path },
    NotAWorkbook { path: &'a Path },
    NotANotebook { path: &'a Path },
    OldNotebook { path: &'a Path },
    NoSuchCell { path: &'a Path, id: &'a str, known: Vec<&'a str> },
    UnseenCellButShown { path: &'a Path },
    UnseenCells { path: &'a Path, cells: RangeInclusive<usize> },
    SameSource,
    RepeatedInsert { path: &'a Path },
    RepeatedDelete { path: &'a Path },

    // The commit.
    NeedsApproval { path: &'a Path, why: Option<&'a crate::base::permission::ApprovalReason> },
    Rejected { path: &'a Path, reason: Option<&'a str> },
    Secret { path: &'a Path, kind: &'a str },
    Exists { path: &'a Path },
    Unsaved { path: &'a Path },
    WatcherDamaged { path: &'a Path },
    NotEmpty { path: &'a Path },
    RecordDamaged { path: &'a Path },
    HistoryUnusable { path: &'a Path, cause: String },
    NotInChange { path: &'a Path, id: u64 },
    TextGone { path: &'a Path, id: u64 },
    NoSuchChange { id: u64 },
    NothingToUndo { is_person: bool, has_path: bool, is_kept: bool },
    NothingToRewind { id: u64 },
    ChangedWhileSaving { path: &'a Path },
    Busy { path: &'a Path },
    Unrecovered { path: &'a Path, journal: PathBuf },
    Io { doing: &'static str, path: &'a Path, error: io::Error },
    StateUnusable { dir: Option<&'a Path>, error: io::Error },
    LedgerUnusable { path: &'a Path, cause: String },
    NewerFormat { path: &'a Path, found: u32, known: u32 },
}
