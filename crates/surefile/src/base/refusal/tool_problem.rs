//! The refusals whose wording names the caller's own tools and arguments, and so depends on the dialect.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use surefile_text::{Obstacle, Position};

use super::wording::quoted;
use super::{Code, Refusal, counted, display_path};
use crate::base::dialect::{Dialect, ToolNames};

/// A `stale` refusal names this many places where lines were removed.
const MOST_REMOVALS: usize = 10;

#[derive(Debug)]
pub(crate) enum ToolProblem<'a> {
    // The ledger.
    NotRead,
    Stale {
        lines: Option<RangeInclusive<u64>>,
    },
    StaleInForm,
    /// The refusal shows all that changed, so an edit can be repeated at once.
    StaleButShown {
        has_lines: bool,
        /// The lines above which others were removed.
        removals: Vec<usize>,
    },
    /// The refusal shows matches in several files.
    UnseenMatches {
        files: usize,
        is_complete: bool,
    },
    PartlySeen {
        gaps: Vec<Range<Position>>,
    },
    Unseen {
        span: Range<Position>,
    },

    // The plan.
    NoChange {
        but_for_endings: bool,
    },
    EmptyOldString,
    NoMatch {
        lines: RangeInclusive<usize>,
        differences: String,
        runner_up: Option<RangeInclusive<usize>>,
        may_be_done: bool,
    },
    WeakMatch {
        lines: RangeInclusive<usize>,
        runner_up: Option<RangeInclusive<usize>>,
    },
    NothingClose,
    MatchedEarlier,
    Unshiftable(Obstacle),
    AlreadyApplied {
        lines: RangeInclusive<usize>,
    },
    Repeated,
    Ambiguous {
        count: usize,
        or_more: bool,
        lines: Vec<usize>,
    },
    /// `until` is not below this line.
    NoEnd {
        line: usize,
        has_near: bool,
    },
    AmbiguousEnd {
        line: usize,
        count: usize,
    },
    BlockIsSame,
    BlockStays {
        is_inside: bool,
    },
    InNoFile {
        glob: &'a str,
    },
    NoSuchLine {
        total: usize,
    },
    NoAnchor {
        text: &'a str,
    },
    OutOfOrder {
        line: usize,
    },
    NotAtEnd {
        line: usize,
    },
}

impl ToolProblem<'_> {
    /// How many unseen stretches [`ToolProblem::PartlySeen`] names.
    pub(crate) const GAPS_NAMED: usize = 4;
}

impl ToolNames {
    pub(crate) fn refuse(self, path: &Path, tool_problem: ToolProblem<'_>) -> Refusal {
        self.refuse_about(path, tool_problem, None)
    }

    /// `argument` is the name of the text that was looked for, if that is not an edit's old text.
    pub(crate) fn refuse_about(
        self,
        path: &Path,
        tool_problem: ToolProblem<'_>,
        argument: Option<&str>,
    ) -> Refusal {
        let (path, reader) = (display_path(path), self.with_reader());
        let (old, new) = self.strings();
        let old = argument.unwrap_or(old);
        let edit = if argument.is_some() { "call" } else { "edit" };
        let (_, write) = self.edit_and_write();
        let is_native = self.dialect == Dialect::Native;
        let whole_lines = |span: &Range<Position>| {
            self.window(span.start.line, span.start.column, Some(last_line(span) - span.start.line + 1))
        };
        Refusal::new(match tool_problem {
            ToolProblem::NotRead => {
                let read = reader.strip_prefix(" with ").unwrap_or("read");
                say!(NotRead, "you have not read {path}. Only surefile's own `{read}` counts."
                    => "Read it{reader}, then repeat the call.")
            }
            ToolProblem::Stale { lines } => {
                let enough = |lines: RangeInclusive<u64>| {
                    format!(" ({} is enough)", self.window(*lines.start(), 1, Some(lines.count() as u64)))
                };
                say!(Stale, "{path} changed after you read it; nothing was written."
                    => "Read it again{reader}{}, then repeat the call.", lines.map(enough).unwrap_or_default())
            }
            ToolProblem::StaleInForm => say!(Stale,
                "the line endings or encoding of {path} changed after you read it; nothing was written."
                => "Read it again{reader} ({} is enough), then repeat the call.", self.window(1, 1, Some(1))),
            ToolProblem::StaleButShown { has_lines: false, .. } => say!(Stale,
                "the line endings or encoding of {path} changed after you read it; nothing was written."
                => "Repeat the call."),
            ToolProblem::StaleButShown { removals, .. } => {
                let numbers =
                    Vec::from_iter(removals.iter().take(MOST_REMOVALS).map(usize::to_string)).join(", ");
                let more = if removals.len() > MOST_REMOVALS { ", …" } else { "" };
                let removed = if removals.is_empty() {
                    numbers
                } else {
                    format!(" Text was removed above line {numbers}{more}.")
                };
                say!(Stale, "{path} changed after you read it; nothing was written.{removed} The changed lines are now:"
                    => "If the edit is still right for these lines, repeat it; no read is needed.")
            }
            ToolProblem::UnseenMatches { files, is_complete } => say!(Unseen,
            "nothing was changed, because you had not been shown the matches in {}:", counted(files, "file")
            => "{}", if is_complete {
                "If all of them should change, repeat the same call."
            } else {
                "There are more. Repeat the same call to see the next ones, or send a narrower glob."
            }),
            ToolProblem::PartlySeen { gaps } => {
                let named: Vec<_> = gaps.iter().take(ToolProblem::GAPS_NAMED).map(line_numbers).collect();
                let all = gaps[0].start..gaps[named.len() - 1].end;
                let (more, call) = match gaps.len() > named.len() {
                    true => (" and more", self.window(all.start.line, all.start.column, None)),
                    false => ("", whole_lines(&all)),
                };
                say!(Unseen, "this needs all of {path} to have been shown, and you have not seen lines {}{more}.", named.join(", ")
                    => "Read them{reader} ({call}), then repeat the call.")
            }
            ToolProblem::Unseen { span } => say!(Unseen,
                "this edit replaces text that you have not been shown, in lines {} of {path}.", line_numbers(&span)
                => "Read them{reader} ({}), then repeat the call.", whole_lines(&span)),

            ToolProblem::NoChange { .. } if self.dialect == Dialect::Patch => say!(NoChange,
                "the patch leaves {path} as it is." => "Begin the lines to remove with -, and those to add with +."),
            ToolProblem::NoChange { but_for_endings: false } => say!(NoChange,
                "{old} and {new} are the same." => "Put the text that you want in {new}."),
            ToolProblem::NoChange { but_for_endings: true } => say!(NoChange,
                "{old} and {new} differ only in line endings, which an edit keeps."
                => "To change those, use {}.", if is_native { "write with line_ending" } else { "a shell command" }),
            ToolProblem::EmptyOldString => say!(BadArguments,
                "{old} is empty, but {path} is not."
                => "To insert, put a neighbouring line in both strings; to replace everything, use {write}."),
            ToolProblem::NoMatch { lines, differences, runner_up, may_be_done } => {
                let unless = match may_be_done {
                    true => format!("{new} is there, so the edit may be done. If not, repeat it"),
                    false => format!("Repeat the {edit}"),
                };
                say!(NoMatch, "{old} is not in {path}. The nearest is {}:", nearest(lines, runner_up)
                    => "{differences}{unless} with {old} as the file has it.")
            }
            ToolProblem::WeakMatch { lines, runner_up } => say!(NoMatch,
                "no line of {old} is in {path}. Some of its words are in {}:", nearest(lines, runner_up)
                => "If that is not the place, check that it is the right file, and read it{reader}."),
            ToolProblem::NothingClose => say!(NoMatch,
                "{old} is not in {path}, and nothing there is close." => "Check that it is the right file, and read it{reader}."),
            ToolProblem::MatchedEarlier => say!(NoMatch,
                "{old} matched {path} only before your own earlier edit. Those lines are now:"
                => "If more is to change, edit them as they are now."),
            ToolProblem::Unshiftable(Obstacle::Ragged) => say!(NoMatch,
                "{old} matches {path} only with other whitespace, and at this place its lines are indented in another pattern, so nothing was changed."
                => "Send one edit for each indentation, as the file has it."),
            ToolProblem::Unshiftable(obstacle) => {
                let why = if obstacle == Obstacle::TooShallow {
                    format!("a line of {new} has too little to be shifted the same way")
                } else {
                    format!("{new} is indented as the file is, so it is unclear whether to shift that too")
                };
                say!(NoMatch, "{old} matches {path} only with other indentation, and {why}."
                    => "Repeat the edit with both indented as in the file.")
            }
            ToolProblem::AlreadyApplied { lines } => say!(AlreadyApplied,
                "{old} is not in {path}, but {new} is, in {}.", named(lines) => "If that is the place, the edit is done."),
            ToolProblem::Repeated => say!(AlreadyApplied,
                "this repeats your own edit of {path}, which was made."
                => "Do not send it again. To do the same once more on purpose, {}put more of the text in {old}.",
                if self.dialect == Dialect::TextEditor { "use str_replace and " } else { "" }),
            ToolProblem::Ambiguous { count, or_more, lines } => {
                let at_least = if or_more { "at least " } else { "" };
                let more = if count > lines.len() { ", …" } else { "" };
                let mut lines: Vec<_> = lines.iter().map(usize::to_string).collect();
                lines.dedup();
                let noun = if lines.len() == 1 { "line" } else { "lines" };
                let or_else = match self.dialect {
                    _ if argument.is_some() => "",
                    Dialect::Native => ", pick one with line, or set replace_all",
                    Dialect::Patch => ", or put after @@ a line that stands above only that one",
                    _ => "",
                };
                say!(Ambiguous, "{old} matches {at_least}{count} places in {path} ({noun} {}{more}).", lines.join(", ")
                    => "Add neighbouring text until it matches one{or_else}.")
            }
            ToolProblem::NoEnd { line, has_near } => say!(NoMatch,
                "until is not in {path} below line {line}, as whole lines.{}", if has_near { " These lines hold a part of it:" } else { "" }
                => "Send the whole last line of the block as until."),
            ToolProblem::AmbiguousEnd { line, count } => say!(Ambiguous,
                "until matches {} in {path} below line {line}, and it is not certain where the block ends:", counted(count, "place")
                => "Send the block's last lines as until, enough of them to match once."),
            ToolProblem::BlockIsSame => say!(AlreadyApplied,
                "the text from {old} through until in {path} is {new} already:" => "If that is the place, the edit is done."),
            ToolProblem::BlockStays { is_inside: true } => say!(BadArguments,
                "`before` is one of the lines of {path} that are to be moved:" => "Send a line outside them."),
            ToolProblem::BlockStays { is_inside: false } => say!(NoChange,
                "these lines of {path} are in that place already:" => "If they should go elsewhere, send another line as `before`."),
            ToolProblem::InNoFile { glob } => say!(NoMatch,
                "{old} is in no file under {path} that `{}` names. With glob, only exact matches count, and files that git ignores are left out.", quoted(glob)
                => "Use grep to see where it is."),
            ToolProblem::NoSuchLine { total } => say!(BadArguments,
                "{path} has only {}.", counted(total, "line") => "Send an insert_line from 0, for the top, to {total}."),
            ToolProblem::NoAnchor { text } => say!(NoMatch,
                "the line after @@, `{}`, is not in {path} below the chunks before and within any @@ line above it.", quoted(text)
                => "Put a line of the file there, or nothing, and keep the chunks in the file's order."),
            ToolProblem::OutOfOrder { line } => say!(NoMatch,
                "{old} is in {path} at line {line}, but that is above its @@ line or the end of the chunk before."
                => "Keep the chunks in the file's order, and join those that share lines."),
            ToolProblem::NotAtEnd { line } => say!(NoMatch,
                "{old} is in {path} at line {line}, but the file goes on after it." => "If that is the place, leave out *** End of File."),
        })
    }
}

/// The last line of a span. If the span ends at the start of a line, that line is not part of it.
fn last_line(span: &Range<Position>) -> u64 {
    (span.end.line - u64::from(span.end.column == 1)).max(span.start.line)
}

fn line_numbers(span: &Range<Position>) -> String {
    match last_line(span) {
        last if last == span.start.line => last.to_string(),
        last => format!("{}-{last}", span.start.line),
    }
}

fn named(lines: RangeInclusive<usize>) -> String {
    if lines.start() == lines.end() {
        format!("line {}", lines.start())
    } else {
        format!("lines {}-{}", lines.start(), lines.end())
    }
}

fn nearest(lines: RangeInclusive<usize>, runner_up: Option<RangeInclusive<usize>>) -> String {
    [Some(lines), runner_up].into_iter().flatten().map(named).collect::<Vec<_>>().join(", then ")
}
