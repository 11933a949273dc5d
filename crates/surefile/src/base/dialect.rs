//! The shapes in which the tools are offered, and what a caller of one has at hand.

/// A set of tools. All but the native one only translate onto it.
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

/// The tools that a caller has, so that no reply sends it to one that it lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ToolNames {
    /// That of the tool that was called.
    pub(crate) dialect: Dialect,
    /// That of the tool that it reads with, if it has one.
    pub(crate) reader: Option<Dialect>,
    /// Whether a notebook is cells to it, rather than text.
    pub(crate) has_cells: bool,
}

impl ToolNames {
    /// What it calls the text to replace, and the text to put there.
    pub(crate) fn strings(self) -> (&'static str, &'static str) {
        match self.dialect {
            Dialect::Native => ("old_string", "new_string"),
            Dialect::Filesystem => ("oldText", "newText"),
            Dialect::TextEditor => ("old_str", "new_str"),
            Dialect::Patch => ("the chunk's old text", "its new text"),
        }
    }

    /// What it changes a part of a file with, and what it replaces all of one with.
    pub(crate) fn changers(self) -> (&'static str, &'static str) {
        match self.dialect {
            Dialect::Native => ("edit", "write"),
            Dialect::Filesystem => ("edit_file", "write_file"),
            Dialect::TextEditor => ("str_replace", "create"),
            Dialect::Patch => ("*** Update File", "*** Add File"),
        }
    }

    /// The arguments that read from this line and column: so many lines, or else to the end.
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

    /// The words that follow "Read it".
    pub(crate) fn with_reader(self) -> &'static str {
        match self.reader {
            Some(Dialect::Filesystem) => " with read_text_file",
            Some(Dialect::TextEditor) => " with view",
            _ => "",
        }
    }
}
