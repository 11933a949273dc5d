//! The sets of tools, and the names that a reply must use for a caller of each.

/// A set of tools. The other dialects translate their calls into native ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Native,
    /// The official MCP filesystem server's.
    Filesystem,
    /// Anthropic's text editor tool.
    TextEditor,
    /// OpenAI's `apply_patch`.
    Patch,
}

/// The tools that a caller has, so that a reply never points to a tool or an argument that it lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ToolNames {
    /// The dialect of the tool that was called.
    pub(crate) dialect: Dialect,
    /// The dialect of the caller's tool for reading, if it has one.
    pub(crate) reader: Option<Dialect>,
    /// Whether the caller sees a notebook as cells rather than as text.
    pub(crate) has_cells: bool,
}

impl ToolNames {
    /// The names of the arguments for the old text and the new text.
    pub(crate) fn strings(self) -> (&'static str, &'static str) {
        match self.dialect {
            Dialect::Native => ("old_string", "new_string"),
            Dialect::Filesystem => ("oldText", "newText"),
            Dialect::TextEditor => ("old_str", "new_str"),
            Dialect::Patch => ("the chunk's old text", "its new text"),
        }
    }

    /// The names of the tools that edit a part of a file and that replace a whole file.
    pub(crate) fn edit_and_write(self) -> (&'static str, &'static str) {
        match self.dialect {
            Dialect::Native => ("edit", "write"),
            Dialect::Filesystem => ("edit_file", "write_file"),
            Dialect::TextEditor => ("str_replace", "create"),
            Dialect::Patch => ("*** Update File", "*** Add File"),
        }
    }

    /// The arguments for a read that starts at this line and column. Without `lines`, it reads to the end.
    pub(crate) fn window(self, line: u64, column: u64, lines: Option<u64>) -> String {
        let column = if column > 1 { format!(", column={column}") } else { String::new() };
        match (self.reader, lines) {
            (Some(Dialect::TextEditor), None) => format!("view_range=[{line}, -1]{column}"),
            (Some(Dialect::TextEditor), Some(lines)) => {
                format!("view_range=[{line}, {}]{column}", line.saturating_add(lines).saturating_sub(1))
            }
            (None, _) => format!("from line {line}"),
            (_, None) => format!("offset={line}{column}"),
            (_, Some(lines)) => format!("offset={line}{column}, limit={lines}"),
        }
    }

    /// The words that name the caller's read tool after "Read it", such as " with view".
    pub(crate) fn with_reader(self) -> &'static str {
        match self.reader {
            Some(Dialect::Filesystem) => " with read_text_file",
            Some(Dialect::TextEditor) => " with view",
            _ => "",
        }
    }
}
