//! Telling statements apart by their layout, and choosing those that stay in an excerpt.

use super::Detail;
use super::lines::Line;
use crate::Language;

/// Blocks that are nested more deeply are kept whole, which bounds the recursion.
const MAX_DEPTH: usize = 32;
/// A line that starts with one of these goes on with the statement above it.
const CONTINUING_WORDS: [&str; 9] =
    ["catch", "elif", "else", "except", "extends", "finally", "implements", "throws", "where"];

/// A line that is not blank and not only a comment.
pub(super) struct CodeLine<'a> {
    /// Its position among all the lines.
    pub(super) index: usize,
    line: &'a Line,
    /// Without the whitespace and comments around it.
    text: &'a str,
    /// How deeply it is nested: by brackets first, and then by indentation.
    level: (isize, usize),
    pub(super) is_changed: bool,
    /// Whether it is changed, or next to a change.
    pub(super) is_needed: bool,
}

impl<'a> CodeLine<'a> {
    pub(super) fn of(index: usize, line: &'a Line, text: &'a str) -> Option<Self> {
        let code = line.code.clone()?;
        let level = (line.least_depth, code.start - line.bytes.start);
        Some(Self { index, line, text: &text[code], level, is_changed: false, is_needed: false })
    }
}

/// Marks the lines that stay.
pub(super) struct Cutter<'a> {
    pub(super) language: Language,
    pub(super) detail: Detail,
    /// Whether the change may have put unchanged statements into another block.
    pub(super) moves_blocks: bool,
    pub(super) is_kept: &'a mut [bool],
}

impl Cutter<'_> {
    /// Keeps the statements that have a needed line, or else the first, since an empty block may mean something else.
    pub(super) fn keep_block(&mut self, mut block: &[CodeLine<'_>], keeps_all: bool, depth: usize) {
        if self.keeps_whole(block, depth) {
            return block.iter().for_each(|line| self.is_kept[line.index] = true);
        }
        let mut statements = Vec::new();
        while !block.is_empty() {
            let statement;
            (statement, block) = block.split_at(self.first_statement_len(block));
            statements.push((statement, statement.iter().any(|line| line.is_needed)));
        }
        let has_needed = statements.iter().any(|(_, is_needed)| *is_needed);
        let keeps_all = keeps_all || self.moves_blocks && depth > 0 && has_needed;
        let margin = usize::from(self.detail == Detail::Definitions);
        let has_comma =
            |statement: &[CodeLine<'_>]| statement.last().is_some_and(|line| line.text.ends_with(','));
        for (index, &(statement, _)) in statements.iter().enumerate() {
            let mut nearby =
                statements[index.saturating_sub(margin)..statements.len().min(index + margin + 1)].iter();
            let is_wanted = keeps_all || nearby.any(|(_, is_needed)| *is_needed) || index == 0 && !has_needed;
            // Not every list may end in a comma, so the item without one stays.
            let ends_list = index > 0 && has_comma(statements[index - 1].0) && !has_comma(statement);
            if is_wanted || ends_list || !is_balanced(statement) {
                self.keep_statement(statement, depth);
            }
        }
    }

    fn keeps_whole(&self, block: &[CodeLine<'_>], depth: usize) -> bool {
        // Inside Python's brackets, one item or clause can decide which others are allowed.
        depth > if self.detail == Detail::Statements { MAX_DEPTH } else { 0 }
            || self.language == Language::Python && block.iter().all(|line| line.line.depth_before > 0)
    }

    /// Whether a line break alone never ends a statement.
    fn needs_semicolons(&self) -> bool {
        matches!(self.language, Language::C | Language::Cpp | Language::Java | Language::Rust)
    }

    /// Keeps its own lines, and what is needed of the blocks between them. A changed line may have made the block below
    /// it another kind of block, so all statements of that are kept.
    fn keep_statement(&mut self, statement: &[CodeLine<'_>], depth: usize) {
        let is_own = |line: &CodeLine<'_>| line.level <= statement[0].level;
        let mut follows_change = false;
        for run in statement.chunk_by(|a, b| is_own(a) == is_own(b)) {
            if is_own(&run[0]) {
                run.iter().for_each(|line| self.is_kept[line.index] = true);
                follows_change = run.iter().any(|line| line.is_changed);
            } else {
                self.keep_block(run, follows_change, depth + 1);
            }
        }
    }

    fn first_statement_len(&self, block: &[CodeLine<'_>]) -> usize {
        let mut is_decorated = block[0].text.starts_with('@');
        for (index, line) in block.iter().enumerate().skip(1).filter(|(_, line)| line.level <= block[0].level)
        {
            let ends_loop = block[0].text.starts_with("do") && line.text.starts_with("while");
            if !ends_loop && self.is_boundary(block[index - 1].text, line.text) {
                if self.needs_semicolons() || !is_decorated {
                    return index;
                }
                is_decorated = false;
            }
            is_decorated |= line.text.starts_with('@');
        }
        block.len()
    }

    /// Whether one statement seems to end with `line`, and another to start with `next`.
    fn is_boundary(&self, line: &str, next: &str) -> bool {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let word = next.split(|character| !is_word(character)).next().unwrap_or_default();
        if CONTINUING_WORDS.contains(&word)
            || next.starts_with([')', ']', '}', '>', '.'])
            || self.needs_semicolons() && next == "{"
        {
            return false;
        }
        let may_end = line.ends_with('}')
            || !self.needs_semicolons()
                && (line.ends_with(is_word)
                    || line.ends_with([')', ']', '"', '\'', '`'])
                    || line.ends_with("++"));
        let may_start = !word.is_empty() || next.starts_with(['@', '#', '$', '"', '\'']);
        line.ends_with([';', ',']) || may_end && may_start
    }
}

/// Whether it closes the brackets that it opens, and no others.
fn is_balanced(statement: &[CodeLine<'_>]) -> bool {
    let depth = statement[0].line.depth_before;
    statement.iter().all(|line| line.line.least_depth >= depth)
        && statement.last().is_some_and(|last| last.line.depth_after == depth)
}
