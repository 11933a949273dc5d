"""The async face. Only a call imports asyncio."""

from collections.abc import Iterable

from _surefile.native import Request

from . import _arguments
from ._approval import Approver
from ._arguments import Arguments, StrPath, TextEdit
from ._methods import AsyncMethods
from ._replies import Reply
from ._tools import FileTools
from .types import Hunk


class AsyncFileTools(AsyncMethods):
    """`FileTools` for asyncio.

    Calls that touch the same file run in the order in which they began, and others side by side. Cancelling a
    task stops its call: the change is then not made, or made whole if saving had begun.
    """

    def __init__(self, tools: FileTools) -> None:
        """The same agent as `tools`."""
        if not isinstance(tools, FileTools):
            raise TypeError(f"AsyncFileTools needs a FileTools, not a {type(tools).__name__}")
        self._tools = tools

    @property
    def blocking(self) -> FileTools:
        """The same agent's blocking tools."""
        return self._tools

    async def call(self, tool: str, arguments: Arguments = None) -> Reply:
        """See `FileTools.call`."""
        return await self._run(_arguments.call(tool, arguments))

    async def preview(self, file_path: StrPath, edits: Iterable[TextEdit]) -> list[Hunk]:
        """See `FileTools.preview`. It does not wait for other calls on the file."""
        from ._bridge import preview

        return await preview(self._tools, file_path, _arguments.edits(edits))

    def fork(self) -> "AsyncFileTools":
        """See `FileTools.fork`."""
        return AsyncFileTools(self._tools.fork())

    def agent(self, name: str) -> "AsyncFileTools":
        """See `FileTools.agent`."""
        return AsyncFileTools(self._tools.agent(name))

    def conversation(self, id: str) -> "AsyncFileTools":
        """See `FileTools.conversation`."""
        return AsyncFileTools(self._tools.conversation(id))

    def for_any_conversation(self) -> "AsyncFileTools":
        """See `FileTools.for_any_conversation`."""
        return AsyncFileTools(self._tools.for_any_conversation())

    def with_approver(self, approver: Approver) -> "AsyncFileTools":
        """See `FileTools.with_approver`."""
        return AsyncFileTools(self._tools.with_approver(approver))

    def clear_ledger(self) -> None:
        """See `FileTools.clear_ledger`."""
        self._tools.clear_ledger()

    def clear_dedup(self) -> None:
        """See `FileTools.clear_dedup`."""
        self._tools.clear_dedup()

    async def _run(self, request: Request) -> Reply:
        from ._bridge import run

        return await run(self._tools, request)
