"""The plain data in replies, questions and notices. Later releases may add fields and kinds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

Action: TypeAlias = Literal["create", "overwrite", "edit", "move", "delete", "read"]
"""What happens to a file. Only a question has "read"."""

Next: TypeAlias = dict[str, Any]
"""The keyword arguments that ask for what follows, as in `tools.read(path, **content.next)`."""


@dataclass(kw_only=True)
class ToolDefinition:
    """A tool, as a model and its host need to know it."""

    name: str
    description: str
    input_schema: dict[str, Any]
    is_read_only: bool
    is_concurrency_safe: bool
    """Whether several calls can run at once without their order mattering."""
    is_destructive: bool
    """Whether it can replace or remove what a file holds."""


@dataclass(kw_only=True)
class Picture:
    """An image for the model. It was decoded whole before it was passed on."""

    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    width: int
    height: int
    data: bytes = field(repr=False)


@dataclass(kw_only=True)
class Lines:
    """Lines of a text file."""

    lines: list[str]
    """Without numbers or endings. The first and the last may be parts of longer ones."""
    first_line: int
    total_lines: int
    total_bytes: int
    read_bytes: int
    """How many of the file's bytes the lines cover."""
    modified: float | None
    """In Unix seconds."""
    encoding: str
    next: Next | None


@dataclass(kw_only=True)
class Definition:
    """A definition in code, a key in a data file, or a heading with its section."""

    name: str
    """With the names of the definitions that hold it, such as `Shop.open`."""
    signature: str
    depth: int
    first_line: int
    last_line: int
    text: str
    """As much of it as the reply shows, without line numbers. It is empty in an outline."""


@dataclass(kw_only=True)
class Outline:
    """The definitions or headings that a read with `outline` or `symbol` found."""

    definitions: list[Definition]
    total_lines: int
    next: Next | None


@dataclass(kw_only=True)
class DirectoryEntry:
    """A name in a directory. A symbolic link is never a directory."""

    name: str
    is_directory: bool
    size: int | None = None
    """A file's size in bytes, unless reading it needs approval."""


@dataclass(kw_only=True)
class Listing:
    """The names in a directory that fit the reply."""

    entries: list[DirectoryEntry]
    first_entry: int
    total_entries: int


@dataclass(kw_only=True)
class ImageInfo:
    """An image file, as it is rather than as it is shown."""

    format: str
    width: int
    height: int
    is_animated: bool
    next: Next | None = None


@dataclass(kw_only=True)
class PdfPage:
    """A page of a PDF."""

    number: int
    text: str
    picture_index: int | None
    """The index of its picture among the reply's."""


@dataclass(kw_only=True)
class Pages:
    """The pages of a PDF that fit the reply."""

    pages: list[PdfPage]
    total_pages: int
    next: Next | None


@dataclass(kw_only=True)
class NotebookCell:
    """A cell of a notebook."""

    id: str
    cell_type: str
    source: str
    outputs: str
    picture_indices: list[int]
    """The indices of its pictures among the reply's."""


@dataclass(kw_only=True)
class Cells:
    """The cells of a notebook that fit the reply."""

    cells: list[NotebookCell]
    first_cell: int
    total_cells: int
    next: Next | None


@dataclass(kw_only=True)
class FoundLine:
    """A line that a search shows. Of a long line, only a part."""

    number: int
    text: str
    definition: str | None = None
    """The name of the definition or section that holds it."""


@dataclass(kw_only=True)
class FoundFile:
    """A file that a search found."""

    path: Path
    count: int | None
    """How many of its lines match, if they were counted."""
    lines: list[FoundLine]
    """The lines that the reply shows, context included."""


@dataclass(kw_only=True)
class Found:
    """A page of what `glob` or `grep` found."""

    files: list[FoundFile]
    total_files: int
    total_lines: int | None
    next: Next | None


@dataclass(kw_only=True)
class Blob:
    """A file that is neither text nor a picture, from `read_media_file`."""

    media_type: str
    data: bytes = field(repr=False)


@dataclass
class Unchanged:
    """An earlier read showed this content. Asking again returns it, unless `dedup` is "always"."""


@dataclass(kw_only=True)
class PastChanges:
    """The agent's changes that `history` lists, the latest first."""

    changes: list["PastChange"]
    has_earlier: bool


Content: TypeAlias = (
    Lines | Outline | Listing | ImageInfo | Pages | Cells | Found | PastChanges | Blob | Unchanged
)


@dataclass(kw_only=True)
class HunkLine:
    """A line of a hunk."""

    kind: Literal["unchanged", "removed", "added"]
    old_number: int | None
    new_number: int | None
    text: str
    """With the LF that ends it, if one does."""
    changed_words: list[tuple[int, int]]
    """Each `(start, end)` is a slice of `text`."""


@dataclass(kw_only=True)
class Hunk:
    """Changed lines that are near each other, with up to three unchanged lines around them."""

    old_start: int
    new_start: int
    lines: list[HunkLine]


@dataclass(kw_only=True)
class ChangedFile:
    """One file of a change or a question."""

    path: Path
    action: Action
    source: Path | None
    """For a move, where it was."""
    cell_id: str | None
    """For `notebook_edit`, the cell that was replaced, inserted or deleted."""
    hunks: list[Hunk]
    is_abridged: bool
    """Whether the change is so large that `hunks` has only its start, or "…" for parts of long lines."""
    executable: bool | None
    """Whether it can be run afterwards, if the change sets or clears that."""


@dataclass(kw_only=True)
class Question:
    """What an agent is about to do. It prints as its `text`."""

    id: str
    """The same whenever the files and their old and new bytes are."""
    headline: str
    """One line, such as "Overwrite /app/a.txt?"."""
    text: str
    """The headline and the diff, with control characters escaped."""
    files: list[ChangedFile]
    offers_always: bool
    """False for a file of settings, a move, a deletion and a rewind, where "always" counts as "once"."""

    def __str__(self) -> str:
        return self.text


@dataclass(kw_only=True)
class Event:
    """What happened to a file or directory.

    A move, a link, a binary file and one over 8 MiB have no texts.
    """

    action: Action
    path: Path
    source: Path | None
    is_directory: bool
    old_text: str | None
    new_text: str | None


class Move(NamedTuple):
    """The old and the new name of something that was moved."""

    source: Path
    destination: Path


@dataclass(kw_only=True)
class PastChange:
    """A change in history."""

    id: int
    time: float
    """In Unix seconds."""
    agent: str
    tool: str
    paths: list[Path]
    moves: list[Move]
    directories: list[Path]
    """Those of `paths` that are directories which it made or removed."""
    links: list[Path]
    """Those of `paths` that are symbolic links which it made or removed."""
    mode_changes: list[Path]
    """Those of `paths` whose executable bits it set or cleared."""
    takes_back: list[int]
    """For an undo or a rewind, the changes that it took back."""
    is_undone: bool
    is_partial: bool
    """Whether it also touched names outside the roots, which are left out here."""


@dataclass(kw_only=True)
class FileDiff:
    """One file of a `Diff`."""

    path: Path
    action: Action
    source: Path | None
    """For a move, where it was."""
    added: int
    removed: int
    """How many lines were added and removed. Both are 0 for a binary file."""
    is_binary: bool
    executable: bool | None
    """Whether the file can be run now, if that has changed."""
    patch: bytes
    """Its part of the patch, in the file's own bytes. No secret is hidden."""


@dataclass(kw_only=True)
class Diff:
    """The net change of the files since some point in history."""

    files: list[FileDiff]
    conflicts: list[Path]
    """The files that are left out, because another program has changed the same lines since."""

    @property
    def patch(self) -> bytes:
        """One patch for `git apply`."""
        return b"".join(file.patch for file in self.files)
