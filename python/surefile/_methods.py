"""A typed method for each native tool. scripts/regenerate writes this file from the tools' own parameters."""

from collections.abc import Iterable
from typing import Any, Literal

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
        region: str | None = None,
        text_only: bool = False,
        encoding: str | None = None,
        raw: bool = False,
    ) -> Reading:
        """Show a file, each line after its number and a tab. Also images, PDF, Office files, mail,
        notebooks, directories, and archives (a.zip lists, a.zip/x.md reads a member).

        Args:
            symbol: Read only this function, class, method (Shop.open), heading or sheet. Far cheaper than
                the file, and needs no grep.
            outline: Only list the definitions or headings, with their lines. Use it first on a big file.
            offset: First line, from 1. Negative counts from the end.
            limit: Most lines to show.
            column: First character, to go on in a long line.
            pages: Pages of a PDF, such as 1,4-6.
            region: Part of an image, for a closer look: x,y,width,height in its own pixels.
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
                "region": region,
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
        until: str | None = None,
        line: int | None = None,
        glob: str | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Replace text in lines you have seen, also in docx and pptx. Shows the result, so do not reread.

        Args:
            old_string: Text to replace, without line numbers. Just enough to match once.
            new_string: Text to put there.
            replace_all: Replace every match.
            until: To replace a long block without quoting it, send its first line as old_string and its
                last line here. A } means the one that closes the block.
            line: Line number that picks one of equal matches.
            glob: To rename across files in one call: such as `*.go`, with replace_all and a directory as
                file_path. Also matches inside words. Needs no read or grep.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed(
            "edit",
            {
                "file_path": file_path,
                "old_string": old_string,
                "new_string": new_string,
                "replace_all": replace_all,
                "until": until,
                "line": line,
                "glob": glob,
                "dry_run": dry_run,
            },
        )
        return expect(Change, self._run(request))

    def write(
        self,
        file_path: StrPath,
        content: str,
        *,
        append: bool = False,
        line_ending: Literal["lf", "crlf"] | None = None,
        encoding: str | None = None,
        executable: bool | None = None,
    ) -> Change:
        """Create a file and its directories, or replace one you read in full; for a part, use edit. A path
        that ends in / makes a directory.

        Args:
            content: The text, or empty for a directory.
            append: Add at the end instead. Needs no read.
            line_ending: Only to convert the file's line endings.
            encoding: Only to convert the file, such as to utf-8.
            executable: Set or clear the executable bit. For that alone, send append and an empty content.
        """
        request = Request.typed(
            "write",
            {
                "file_path": file_path,
                "content": content,
                "append": append,
                "line_ending": line_ending,
                "encoding": encoding,
                "executable": executable,
            },
        )
        return expect(Change, self._run(request))

    def multi_edit(self, edits: Iterable[FileEdit], *, dry_run: bool = False) -> Change:
        """Several edits in any files, all or none. old_string, new_string, replace_all, until and line are
        as for edit.

        Args:
            edits: Made in order.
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
            cell_type: Only to set or change it.
            edit_mode: Default: replace.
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

    def sheet_edit(self, file_path: StrPath, cells: Iterable[dict[str, Any]]) -> Change:
        """Set cells of an xlsx that you read. Their styles stay.

        Args:
            cells: Each with one value, or with none to clear it.
        """
        request = Request.typed("sheet_edit", {"file_path": file_path, "cells": cells})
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
        """Search files, also PDF and Office files. Lines shown can be edited without a read.

        Args:
            pattern: A regular expression, as for ripgrep.
            path: File or directory to search, if not all roots.
            glob: Only files like `*.{ts,tsx}`, or with ! first, all others.
            type: Only files of this ripgrep type, such as rust.
            output_mode: Use content to see the matching lines.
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

    def move(
        self,
        source: StrPath,
        destination: StrPath,
        *,
        from_: str | None = None,
        until: str | None = None,
        before: str | None = None,
    ) -> Change:
        """Move or rename a file or directory, or move lines within or between files.

        Args:
            source: The file or directory.
            destination: Its new path, or a directory to put it in.
            from_: To move lines you have seen, such as a function, without retyping them: the text of the
                first line.
            until: The text of the last line. A } means the one that closes the block.
            before: Text of the line in destination to put them above. Default: its end.
        """
        request = Request.typed(
            "move",
            {"source": source, "destination": destination, "from": from_, "until": until, "before": before},
        )
        return expect(Change, self._run(request))

    def copy(
        self,
        source: StrPath,
        destination: StrPath,
        *,
        from_: str | None = None,
        until: str | None = None,
        before: str | None = None,
    ) -> Change:
        """Copy a file of any kind, or a directory. Needs no read.

        Args:
            source: The file or directory.
            destination: The copy's path, or a directory to put it in.
            from_: To copy only lines: the text of the first line.
            until: The text of the last line. A } means the one that closes the block.
            before: Text of the line in destination to put them above. Default: its end.
        """
        request = Request.typed(
            "copy",
            {"source": source, "destination": destination, "from": from_, "until": until, "before": before},
        )
        return expect(Change, self._run(request))

    def delete(self, file_path: StrPath, *, recursive: bool = False) -> Change:
        """Delete a file you read, a binary file or a directory.

        Args:
            recursive: Delete a directory with all that it holds.
        """
        request = Request.typed("delete", {"file_path": file_path, "recursive": recursive})
        return expect(Change, self._run(request))

    def history(self, file_path: StrPath | None = None, *, limit: int | None = None) -> Reading:
        """List your changes, latest first, with ids for undo.

        Args:
            file_path: Only this file's.
            limit: Most to list, by default 20.
        """
        request = Request.typed("history", {"file_path": file_path, "limit": limit})
        return expect(Reading, self._run(request))

    def undo(self, file_path: StrPath | None = None, *, id: int | None = None) -> Change:
        """Take back your latest change.

        Args:
            file_path: The latest change of this file instead.
            id: This change from history instead. Later ones stay.
        """
        request = Request.typed("undo", {"file_path": file_path, "id": id})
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
        region: str | None = None,
        text_only: bool = False,
        encoding: str | None = None,
        raw: bool = False,
    ) -> Reading:
        """Show a file, each line after its number and a tab. Also images, PDF, Office files, mail,
        notebooks, directories, and archives (a.zip lists, a.zip/x.md reads a member).

        Args:
            symbol: Read only this function, class, method (Shop.open), heading or sheet. Far cheaper than
                the file, and needs no grep.
            outline: Only list the definitions or headings, with their lines. Use it first on a big file.
            offset: First line, from 1. Negative counts from the end.
            limit: Most lines to show.
            column: First character, to go on in a long line.
            pages: Pages of a PDF, such as 1,4-6.
            region: Part of an image, for a closer look: x,y,width,height in its own pixels.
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
                "region": region,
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
        until: str | None = None,
        line: int | None = None,
        glob: str | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Replace text in lines you have seen, also in docx and pptx. Shows the result, so do not reread.

        Args:
            old_string: Text to replace, without line numbers. Just enough to match once.
            new_string: Text to put there.
            replace_all: Replace every match.
            until: To replace a long block without quoting it, send its first line as old_string and its
                last line here. A } means the one that closes the block.
            line: Line number that picks one of equal matches.
            glob: To rename across files in one call: such as `*.go`, with replace_all and a directory as
                file_path. Also matches inside words. Needs no read or grep.
            dry_run: Show the diff and save nothing.
        """
        request = Request.typed(
            "edit",
            {
                "file_path": file_path,
                "old_string": old_string,
                "new_string": new_string,
                "replace_all": replace_all,
                "until": until,
                "line": line,
                "glob": glob,
                "dry_run": dry_run,
            },
        )
        return expect(Change, await self._run(request))

    async def write(
        self,
        file_path: StrPath,
        content: str,
        *,
        append: bool = False,
        line_ending: Literal["lf", "crlf"] | None = None,
        encoding: str | None = None,
        executable: bool | None = None,
    ) -> Change:
        """Create a file and its directories, or replace one you read in full; for a part, use edit. A path
        that ends in / makes a directory.

        Args:
            content: The text, or empty for a directory.
            append: Add at the end instead. Needs no read.
            line_ending: Only to convert the file's line endings.
            encoding: Only to convert the file, such as to utf-8.
            executable: Set or clear the executable bit. For that alone, send append and an empty content.
        """
        request = Request.typed(
            "write",
            {
                "file_path": file_path,
                "content": content,
                "append": append,
                "line_ending": line_ending,
                "encoding": encoding,
                "executable": executable,
            },
        )
        return expect(Change, await self._run(request))

    async def multi_edit(self, edits: Iterable[FileEdit], *, dry_run: bool = False) -> Change:
        """Several edits in any files, all or none. old_string, new_string, replace_all, until and line are
        as for edit.

        Args:
            edits: Made in order.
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
            cell_type: Only to set or change it.
            edit_mode: Default: replace.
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

    async def sheet_edit(self, file_path: StrPath, cells: Iterable[dict[str, Any]]) -> Change:
        """Set cells of an xlsx that you read. Their styles stay.

        Args:
            cells: Each with one value, or with none to clear it.
        """
        request = Request.typed("sheet_edit", {"file_path": file_path, "cells": cells})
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
        """Search files, also PDF and Office files. Lines shown can be edited without a read.

        Args:
            pattern: A regular expression, as for ripgrep.
            path: File or directory to search, if not all roots.
            glob: Only files like `*.{ts,tsx}`, or with ! first, all others.
            type: Only files of this ripgrep type, such as rust.
            output_mode: Use content to see the matching lines.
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

    async def move(
        self,
        source: StrPath,
        destination: StrPath,
        *,
        from_: str | None = None,
        until: str | None = None,
        before: str | None = None,
    ) -> Change:
        """Move or rename a file or directory, or move lines within or between files.

        Args:
            source: The file or directory.
            destination: Its new path, or a directory to put it in.
            from_: To move lines you have seen, such as a function, without retyping them: the text of the
                first line.
            until: The text of the last line. A } means the one that closes the block.
            before: Text of the line in destination to put them above. Default: its end.
        """
        request = Request.typed(
            "move",
            {"source": source, "destination": destination, "from": from_, "until": until, "before": before},
        )
        return expect(Change, await self._run(request))

    async def copy(
        self,
        source: StrPath,
        destination: StrPath,
        *,
        from_: str | None = None,
        until: str | None = None,
        before: str | None = None,
    ) -> Change:
        """Copy a file of any kind, or a directory. Needs no read.

        Args:
            source: The file or directory.
            destination: The copy's path, or a directory to put it in.
            from_: To copy only lines: the text of the first line.
            until: The text of the last line. A } means the one that closes the block.
            before: Text of the line in destination to put them above. Default: its end.
        """
        request = Request.typed(
            "copy",
            {"source": source, "destination": destination, "from": from_, "until": until, "before": before},
        )
        return expect(Change, await self._run(request))

    async def delete(self, file_path: StrPath, *, recursive: bool = False) -> Change:
        """Delete a file you read, a binary file or a directory.

        Args:
            recursive: Delete a directory with all that it holds.
        """
        request = Request.typed("delete", {"file_path": file_path, "recursive": recursive})
        return expect(Change, await self._run(request))

    async def history(self, file_path: StrPath | None = None, *, limit: int | None = None) -> Reading:
        """List your changes, latest first, with ids for undo.

        Args:
            file_path: Only this file's.
            limit: Most to list, by default 20.
        """
        request = Request.typed("history", {"file_path": file_path, "limit": limit})
        return expect(Reading, await self._run(request))

    async def undo(self, file_path: StrPath | None = None, *, id: int | None = None) -> Change:
        """Take back your latest change.

        Args:
            file_path: The latest change of this file instead.
            id: This change from history instead. Later ones stay.
        """
        request = Request.typed("undo", {"file_path": file_path, "id": id})
        return expect(Change, await self._run(request))
