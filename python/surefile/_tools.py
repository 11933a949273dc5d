"""One agent's handle on a workspace."""

import copy
from collections.abc import Callable, Iterable

from _surefile import native
from _surefile.native import Request

from . import _arguments
from ._approval import Approver, asking, checked
from ._arguments import Arguments, StrPath, TextEdit
from ._methods import Methods
from ._replies import Reply
from .types import Hunk


class FileTools(Methods):
    """The tools of one agent, with the ledger of what it has been shown. Get one from `Workspace.tools`.

    Calls block with the GIL released, and may run on several threads at once. All but `call` raise `Refusal`.
    """

    def __init__(self, workspace: object, engine: native.Tools, approver: Approver | None) -> None:
        # The workspace keeps its listeners alive.
        self._workspace, self._engine, self._approver = workspace, engine, approver
        self._is_cancelled: Callable[[], bool] | None = None

    def call(self, tool: str, arguments: Arguments = None) -> Reply:
        """Runs a tool as a model called it, with a dict or JSON. A refusal is returned, not raised."""
        return self._run(_arguments.call(tool, arguments))

    def preview(self, file_path: StrPath, edits: Iterable[TextEdit]) -> list[Hunk]:
        """The hunks that these edits would give, for a host to draw its own diff.

        The file need not have been read.
        Each edit is `(old_string, new_string)`, with `replace_all` as an optional third.
        """
        complete = _arguments.edits(edits)
        return self._engine.preview(file_path, complete, asking(self._approver), self._is_cancelled)

    def fork(self) -> "FileTools":
        """The tools for a sub-agent, which starts out knowing what this agent knows now."""
        return self._on(self._engine.fork())

    def agent(self, name: str) -> "FileTools":
        """The tools of the agent with this name. "a/b" starts as a fork of "a", and any other empty."""
        return self._on(self._engine.agent(name))

    def conversation(self, id: str) -> "FileTools":
        """The tools of one of a host's conversations. No agent's name leads from it to another's ledger."""
        return self._on(self._engine.conversation(id))

    def for_any_conversation(self) -> "FileTools":
        """The same tools, for a host that cannot tell its conversations apart.

        A repeated read gets a stub for only two minutes, and an undo with no path reaches back ten.
        """
        return self._on(self._engine.for_any_conversation())

    def with_approver(self, approver: Approver) -> "FileTools":
        """The same agent, whose questions go to this approver instead of the workspace's."""
        tools = copy.copy(self)
        tools._approver = checked(approver)
        return tools

    def with_cancel(self, is_cancelled: Callable[[], bool]) -> "FileTools":
        """The same agent, whose calls are refused as "cancelled" once this, say `event.is_set`, is true."""
        if not callable(is_cancelled):
            raise TypeError("with_cancel needs a callable, such as the is_set of a threading.Event")
        tools, earlier = copy.copy(self), self._is_cancelled
        tools._is_cancelled = is_cancelled if earlier is None else lambda: earlier() or is_cancelled()
        return tools

    def clear_ledger(self) -> None:
        """Forgets all that the agent was shown."""
        self._engine.clear_ledger()

    def clear_dedup(self) -> None:
        """Makes the next read of anything return text, never a stub. Call it after compacting a context."""
        self._engine.clear_dedup()

    def _on(self, engine: native.Tools) -> "FileTools":
        tools = copy.copy(self)
        tools._engine = engine
        return tools

    def _run(self, request: Request) -> Reply:
        return self._engine.run(request, asking(self._approver), self._is_cancelled)
