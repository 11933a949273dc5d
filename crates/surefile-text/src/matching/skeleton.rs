//! A text without its layout: the lines that are not blank, trimmed and folded.

use super::fold::{first_cluster, fold, is_continuation, is_space};

/// One search of a skeleton finds every place that differs only by look-alikes and whitespace around lines.
#[derive(Debug)]
pub(super) struct Skeleton {
    pub(super) text: String,
    /// Wherever the distance between the two texts changes.
    marks: Vec<Mark>,
}

#[derive(Debug)]
struct Mark {
    in_skeleton: usize,
    in_source: usize,
    /// Whether a cluster that folding changed begins here. No match may start or end inside it.
    is_folded: bool,
}

impl Skeleton {
    pub(super) fn of(source: &str) -> Self {
        let mut skeleton = Self { text: String::with_capacity(source.len()), marks: Vec::new() };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', source.as_bytes()).chain([source.len()]) {
            let unindented = source[start..end].trim_start_matches(is_space);
            if !unindented.is_empty() {
                skeleton.push_line(unindented.trim_end_matches(is_space), end - unindented.len());
            }
            start = end + 1;
        }
        skeleton
    }

    /// The offset in the source, unless that would part a character from its accent.
    pub(super) fn to_source(&self, source: &str, at: usize) -> Option<usize> {
        let mark = &self.marks[self.marks.partition_point(|mark| mark.in_skeleton <= at).checked_sub(1)?];
        let offset = mark.in_source + at - mark.in_skeleton;
        let is_whole = (!mark.is_folded || at == mark.in_skeleton)
            && !source.get(offset..)?.starts_with(is_continuation);
        is_whole.then_some(offset)
    }

    fn push_line(&mut self, mut line: &str, mut in_source: usize) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.mark(in_source, false);
        if line.is_ascii() {
            return self.text.push_str(line);
        }
        while !line.is_empty() {
            // The last letter of a run of ASCII may have an accent after it.
            let ascii = encoding_rs::Encoding::ascii_valid_up_to(line.as_bytes()).saturating_sub(1);
            let piece = if ascii > 0 { &line[..ascii] } else { first_cluster(line) };
            let folded = fold(piece);
            let is_folded = folded != piece;
            if is_folded {
                self.mark(in_source, true);
            }
            self.text += &folded;
            in_source += piece.len();
            if is_folded {
                self.mark(in_source, false);
            }
            line = &line[piece.len()..];
        }
    }

    fn mark(&mut self, in_source: usize, is_folded: bool) {
        self.marks.push(Mark { in_skeleton: self.text.len(), in_source, is_folded });
    }
}
