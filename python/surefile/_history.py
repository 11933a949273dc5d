"""What was changed, and taking it back."""

from collections.abc import Callable, Iterable

from _surefile import native

from ._approval import Answer, asking, checked
from ._arguments import StrPath
from ._replies import Change
from .types import ChangedFile, Diff, PastChange, Question


class History:
    """A person's view of the changes that every agent has made under the roots.

    `deny` rules hold here too, but `ask` rules and `mode` do not. Each method may raise `Refusal`.
    """

    def __init__(self, workspace: object, engine: native.History) -> None:
        # The workspace keeps its listeners alive.
        self._workspace, self._engine = workspace, engine

    def changes(self, file_path: StrPath | None = None, *, limit: int = 50) -> list[PastChange]:
        """The changes of one file or of all, the latest first."""
        return self._engine.changes(file_path, limit)

    def show(self, id: int) -> list[ChangedFile]:
        """What a change did to each file. A very large change is abridged."""
        return self._engine.show(id)

    def text_before(self, id: int, file_path: StrPath) -> str:
        """All of a file's text just before a change. It is "stale" if another program changed it since."""
        return self._engine.text_before(id, file_path)

    def text_after(self, id: int, file_path: StrPath) -> str:
        """The same just after the change."""
        return self._engine.text_after(id, file_path)

    def undo(self, file_path: StrPath | None = None) -> Change:
        """Takes back the latest change that still stands, of one file or of all."""
        return self._engine.undo(file_path)

    def undo_change(self, id: int) -> Change:
        """Takes back one change and keeps later work. It is "stale" if that touched the same lines."""
        return self._engine.undo_change(id)

    def diff(self, since: int | None = None) -> Diff:
        """The net effect of this change and every later one, or of all of history."""
        return self._engine.diff(since)

    def rewind(
        self,
        id: int,
        *,
        skip: Iterable[StrPath] = (),
        approver: Callable[[Question], Answer | bool] | None = None,
    ) -> Change:
        """Takes back this change and every later one, as one change that can itself be undone.

        The files and directories in `skip` stay as they are. It asks `approver` first, if one is given here.
        """
        skipped: list[StrPath] = [skip] if isinstance(skip, str) else list(skip)
        return self._engine.rewind(id, skipped, None if approver is None else asking(checked(approver)))

    def clear(self, file_path: StrPath | None = None) -> int:
        """Erases the changes of one file or folder, or all under the roots, and says how many there were.

        Afterwards the state directory holds none of those files' content, under any name that they have had.
        """
        return self._engine.clear(file_path)
