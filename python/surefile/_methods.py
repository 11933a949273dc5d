"""A typed method for each native tool. scripts/regenerate writes this file from the tools' own parameters."""

from collections.abc import Iterable
from typing import Literal

from _surefile.native import Request

from . import _arguments
from ._arguments import FileEdit, StrPath
from ._replies import Change, Reading, Reply, expect


class Methods:
    def _run(self, request: Request) -> Reply:
        raise NotImplementedError

    def read(
        self,
        file_path: StrPath,
        *,
        symbol: str | None = None,
        outline: bool = False,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        pages: str | int | None = None,
        text_only: bool = False,
        encoding: str | None = None,
        raw: bool = False,
    ) -> Reading:
        """Show a file, each line after its number and a tab, or an image, PDF, Office file, notebook or
        directory.

        Args:
            symbol: Read only this function, class (Shop.open) or heading's section. Far cheaper than the
                whole file.
            outline: Only list the definitions or headings, with their lines. Use it first on a big file.
            offset: First line, from 1. Negative counts from the end.
            limit: Most lines to show.
            column: First character, to go on in a long line.
            pages: Pages of a PDF, such as 1,4-6.
            text_only: Leave out pictures and cell outputs.
            encoding: Only if the text is garbled, such as cp1250.
            raw: Show the source of mail or RTF.
        """
        request = Request.typed(
            "read",
            {
                "file_path": file_path,
                "symbol": symbol,
                "outline": outline,
                "offset": offset,
                "limit": limit,
                "column": column,
                "pages": _arguments.pages(pages),
                "text_only": text_only,
                "encoding": encoding,
                "raw": raw,
            },
        )
        return expect(Reading, self._run(request))

    def edit(
        self,
        file_path: StrPath,
        old_string: str,
        new_string: str,
        *,
        replace_all: bool = False,
        dry_run: bool = False,
    ) -> Change:
        """Replace text in lines you have seen. No need to reread after.

        Args:
            old_string: Text to replace, which must match once.
            new_string: Text to put there.
            replace_all: Replace every match.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed(
            "edit",
            {
                "file_path": file_path,
                "old_string": old_string,
                "new_string": new_string,
                "replace_all": replace_all,
                "dry_run": dry_run,
            },
        )
        return expect(Change, self._run(request))

    def write(
        self,
        file_path: StrPath,
        content: str,
        *,
        line_ending: Literal["lf", "crlf"] | None = None,
        encoding: str | None = None,
    ) -> Change:
        """Create a file, or replace one you read in full.

        Args:
            content: The text.
            line_ending: Only to convert the file's line endings.
            encoding: Only to convert the file, such as to utf-8.
        """
        request = Request.typed(
            "write",
            {"file_path": file_path, "content": content, "line_ending": line_ending, "encoding": encoding},
        )
        return expect(Change, self._run(request))

    def multi_edit(self, edits: Iterable[FileEdit], *, dry_run: bool = False) -> Change:
        """Several edits, in any files, all or none.

        Args:
            edits: Made in order, each as for edit.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed("multi_edit", {"edits": edits, "dry_run": dry_run})
        return expect(Change, self._run(request))

    def notebook_edit(
        self,
        notebook_path: StrPath,
        new_source: str | None = None,
        *,
        cell_id: str | None = None,
        cell_type: Literal["code", "markdown", "raw"] | None = None,
        edit_mode: Literal["replace", "insert", "delete"] | None = None,
    ) -> Change:
        """Change a cell of a Jupyter notebook.

        Args:
            new_source: The cell's whole source.
            cell_id: The cell, or for insert the one to follow.
            cell_type: Type of a new or replaced cell.
            edit_mode: Default replace.
        """
        request = Request.typed(
            "notebook_edit",
            {
                "notebook_path": notebook_path,
                "new_source": new_source,
                "cell_id": cell_id,
                "cell_type": cell_type,
                "edit_mode": edit_mode,
            },
        )
        return expect(Change, self._run(request))

    def glob(
        self,
        pattern: str,
        path: StrPath | None = None,
        *,
        include_ignored: bool = False,
        offset: int | None = None,
    ) -> Reading:
        """Find files by name, newest first.

        Args:
            pattern: Such as `src/**/*.ts`.
            path: Directory to search, if not all roots.
            include_ignored: Also search what git ignores.
            offset: Files to skip.
        """
        request = Request.typed(
            "glob", {"pattern": pattern, "path": path, "include_ignored": include_ignored, "offset": offset}
        )
        return expect(Reading, self._run(request))

    def grep(
        self,
        pattern: str,
        path: StrPath | None = None,
        *,
        glob: str | None = None,
        type: str | None = None,
        output_mode: Literal["files_with_matches", "content", "count"] | None = None,
        ignore_case: bool = False,
        multiline: bool = False,
        include_ignored: bool = False,
        head_limit: int | None = None,
        offset: int | None = None,
        context: int | tuple[int, int] | None = None,
    ) -> Reading:
        """Search the text of files. Lines shown can be edited at once.

        Args:
            pattern: A regular expression, as for ripgrep.
            path: File or directory to search, if not all roots.
            glob: Only files like `*.{ts,tsx}`, or with ! first, all others.
            type: Only files of this ripgrep type, such as rust.
            output_mode: Show file names, matching lines or counts.
            ignore_case: Ignore letter case.
            multiline: Let a match span lines.
            include_ignored: Also search what git ignores.
            head_limit: Most files or matching lines to show.
            offset: Files or matching lines to skip.
            context: Lines to show around each match.
        """
        request = Request.typed(
            "grep",
            {
                "pattern": pattern,
                "path": path,
                "glob": glob,
                "type": type,
                "output_mode": output_mode,
                "ignore_case": ignore_case,
                "multiline": multiline,
                "include_ignored": include_ignored,
                "head_limit": head_limit,
                "offset": offset,
                **_arguments.context(context),
            },
        )
        return expect(Reading, self._run(request))

    def move(self, source: StrPath, destination: StrPath) -> Change:
        """Move or rename a file or directory.

        Args:
            source: The file or directory.
            destination: Its new path.
        """
        request = Request.typed("move", {"source": source, "destination": destination})
        return expect(Change, self._run(request))

    def delete(self, file_path: StrPath) -> Change:
        """Delete a file you read, or an empty directory."""
        request = Request.typed("delete", {"file_path": file_path})
        return expect(Change, self._run(request))

    def undo(self, file_path: StrPath | None = None) -> Change:
        """Take back your latest change.

        Args:
            file_path: The latest change of this file instead.
        """
        request = Request.typed("undo", {"file_path": file_path})
        return expect(Change, self._run(request))


class AsyncMethods:
    async def _run(self, request: Request) -> Reply:
        raise NotImplementedError

    async def read(
        self,
        file_path: StrPath,
        *,
        symbol: str | None = None,
        outline: bool = False,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        pages: str | int | None = None,
        text_only: bool = False,
        encoding: str | None = None,
        raw: bool = False,
    ) -> Reading:
        """Show a file, each line after its number and a tab, or an image, PDF, Office file, notebook or
        directory.

        Args:
            symbol: Read only this function, class (Shop.open) or heading's section. Far cheaper than the
                whole file.
            outline: Only list the definitions or headings, with their lines. Use it first on a big file.
            offset: First line, from 1. Negative counts from the end.
            limit: Most lines to show.
            column: First character, to go on in a long line.
            pages: Pages of a PDF, such as 1,4-6.
            text_only: Leave out pictures and cell outputs.
            encoding: Only if the text is garbled, such as cp1250.
            raw: Show the source of mail or RTF.
        """
        request = Request.typed(
            "read",
            {
                "file_path": file_path,
                "symbol": symbol,
                "outline": outline,
                "offset": offset,
                "limit": limit,
                "column": column,
                "pages": _arguments.pages(pages),
                "text_only": text_only,
                "encoding": encoding,
                "raw": raw,
            },
        )
        return expect(Reading, await self._run(request))

    async def edit(
        self,
        file_path: StrPath,
        old_string: str,
        new_string: str,
        *,
        replace_all: bool = False,
        dry_run: bool = False,
    ) -> Change:
        """Replace text in lines you have seen. No need to reread after.

        Args:
            old_string: Text to replace, which must match once.
            new_string: Text to put there.
            replace_all: Replace every match.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed(
            "edit",
            {
                "file_path": file_path,
                "old_string": old_string,
                "new_string": new_string,
                "replace_all": replace_all,
                "dry_run": dry_run,
            },
        )
        return expect(Change, await self._run(request))

    async def write(
        self,
        file_path: StrPath,
        content: str,
        *,
        line_ending: Literal["lf", "crlf"] | None = None,
        encoding: str | None = None,
    ) -> Change:
        """Create a file, or replace one you read in full.

        Args:
            content: The text.
            line_ending: Only to convert the file's line endings.
            encoding: Only to convert the file, such as to utf-8.
        """
        request = Request.typed(
            "write",
            {"file_path": file_path, "content": content, "line_ending": line_ending, "encoding": encoding},
        )
        return expect(Change, await self._run(request))

    async def multi_edit(self, edits: Iterable[FileEdit], *, dry_run: bool = False) -> Change:
        """Several edits, in any files, all or none.

        Args:
            edits: Made in order, each as for edit.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed("multi_edit", {"edits": edits, "dry_run": dry_run})
        return expect(Change, await self._run(request))

    async def notebook_edit(
        self,
        notebook_path: StrPath,
        new_source: str | None = None,
        *,
        cell_id: str | None = None,
        cell_type: Literal["code", "markdown", "raw"] | None = None,
        edit_mode: Literal["replace", "insert", "delete"] | None = None,
    ) -> Change:
        """Change a cell of a Jupyter notebook.

        Args:
            new_source: The cell's whole source.
            cell_id: The cell, or for insert the one to follow.
            cell_type: Type of a new or replaced cell.
            edit_mode: Default replace.
        """
        request = Request.typed(
            "notebook_edit",
            {
                "notebook_path": notebook_path,
                "new_source": new_source,
                "cell_id": cell_id,
                "cell_type": cell_type,
                "edit_mode": edit_mode,
            },
        )
        return expect(Change, await self._run(request))

    async def glob(
        self,
        pattern: str,
        path: StrPath | None = None,
        *,
        include_ignored: bool = False,
        offset: int | None = None,
    ) -> Reading:
        """Find files by name, newest first.

        Args:
            pattern: Such as `src/**/*.ts`.
            path: Directory to search, if not all roots.
            include_ignored: Also search what git ignores.
            offset: Files to skip.
        """
        request = Request.typed(
            "glob", {"pattern": pattern, "path": path, "include_ignored": include_ignored, "offset": offset}
        )
        return expect(Reading, await self._run(request))

    async def grep(
        self,
        pattern: str,
        path: StrPath | None = None,
        *,
        glob: str | None = None,
        type: str | None = None,
        output_mode: Literal["files_with_matches", "content", "count"] | None = None,
        ignore_case: bool = False,
        multiline: bool = False,
        include_ignored: bool = False,
        head_limit: int | None = None,
        offset: int | None = None,
        context: int | tuple[int, int] | None = None,
    ) -> Reading:
        """Search the text of files. Lines shown can be edited at once.

        Args:
            pattern: A regular expression, as for ripgrep.
            path: File or directory to search, if not all roots.
            glob: Only files like `*.{ts,tsx}`, or with ! first, all others.
            type: Only files of this ripgrep type, such as rust.
            output_mode: Show file names, matching lines or counts.
            ignore_case: Ignore letter case.
            multiline: Let a match span lines.
            include_ignored: Also search what git ignores.
            head_limit: Most files or matching lines to show.
            offset: Files or matching lines to skip.
            context: Lines to show around each match.
        """
        request = Request.typed(
            "grep",
            {
                "pattern": pattern,
                "path": path,
                "glob": glob,
                "type": type,
                "output_mode": output_mode,
                "ignore_case": ignore_case,
                "multiline": multiline,
                "include_ignored": include_ignored,
                "head_limit": head_limit,
                "offset": offset,
                **_arguments.context(context),
            },
        )
        return expect(Reading, await self._run(request))

    async def move(self, source: StrPath, destination: StrPath) -> Change:
        """Move or rename a file or directory.

        Args:
            source: The file or directory.
            destination: Its new path.
        """
        request = Request.typed("move", {"source": source, "destination": destination})
        return expect(Change, await self._run(request))

    async def delete(self, file_path: StrPath) -> Change:
        """Delete a file you read, or an empty directory."""
        request = Request.typed("delete", {"file_path": file_path})
        return expect(Change, await self._run(request))

    async def undo(self, file_path: StrPath | None = None) -> Change:
        """Take back your latest change.

        Args:
            file_path: The latest change of this file instead.
        """
        request = Request.typed("undo", {"file_path": file_path})
        return expect(Change, await self._run(request))
