//! Detecting text that was escaped twice, so that it arrives as one line with a literal `\n` for each line break.

use std::collections::HashSet;

use memchr::memmem;

use super::{Loss, MAX_FINDINGS, Region, is_substantial};
use crate::changed_lines;

/// The literal `\n` in one line.
#[derive(Default)]
struct Escapes {
    total: usize,
    /// Those outside quotes, where few languages have a use for one.
    unquoted: usize,
    /// The unquoted ones that indentation follows.
    indented: usize,
    /// Whether it has unquoted sequences that JSON does not know, as TeX, regular expressions and Windows paths have.
    has_foreign: bool,
}

/// Finds the lines that were escaped twice. `is_whole` means that the region's new text is the whole new file.
pub(super) fn find(region: Region<'_>, is_whole: bool) -> Vec<Loss> {
    let mut found = Vec::new();
    if memmem::find(region.new.as_bytes(), b"\\n").is_none() {
        return found;
    }
    for block in changed_lines(region.old, region.new) {
        let (old, new) = (&region.old[block.old.clone()], &region.new[block.new.clone()]);
        let gone = HashSet::<&str>::from_iter(old.lines().map(str::trim).filter(|line| is_substantial(line)));
        let had_unquoted = old.lines().any(|line| Escapes::of(line).unquoted > 0);
        let is_one_line = !new.trim().contains('\n');
        let mut at = block.new.start;
        for line in new.split_inclusive('\n') {
            // A whole file that was put into JSON twice may have kept the quotes around it.
            let unwrapped = line.trim().strip_prefix('"').and_then(|line| line.strip_suffix('"'));
            let unwrapped = unwrapped.filter(|inner| !inner.replace("\\\"", "").contains('"'));
            let text = if is_whole && is_one_line { unwrapped.unwrap_or(line) } else { line };
            let escapes = Escapes::of(text);
            let retyped = if escapes.total > 0 { count_retyped(text, &gone) } else { 0 };
            let is_out_of_place = !had_unquoted && !escapes.has_foreign && escapes.unquoted > 0;
            let replaces_lines = is_one_line && gone.len() >= 2;
            let has_evidence = escapes.indented >= 3
                || retyped > 0 && (gone.len() >= 2 || escapes.unquoted >= 2 || escapes.indented > 0)
                || replaces_lines && escapes.unquoted >= 2
                || is_whole && is_one_line && escapes.unquoted >= 3;
            // An escape in place of the final line break is proof enough, whatever quotes and backslashes precede it.
            let ends_in_escape = escapes.total >= 2 && text.trim_end().ends_with("\\n");
            let is_whole_program = is_whole && is_one_line && (escapes.indented >= 3 || ends_in_escape);
            if retyped >= 2 || is_whole_program || is_out_of_place && has_evidence {
                let replaced = region.lost_lines(block.old.clone());
                found.push(Loss::Flattened { line: region.new_line(at), escapes: escapes.total, replaced });
                break;
            }
            at += line.len();
        }
        if found.len() == MAX_FINDINGS {
            break;
        }
    }
    found
}

/// How many different lines that vanish stand between the escapes of this one.
fn count_retyped(line: &str, gone: &HashSet<&str>) -> usize {
    if gone.is_empty() {
        return 0;
    }
    let pieces = line.split("\\n").filter_map(|piece| {
        let piece = piece.strip_suffix("\\r").unwrap_or(piece).replace("\\t", "\t").replace("\\\"", "\"");
        gone.get(piece.trim())
    });
    HashSet::<_>::from_iter(pieces).len()
}

impl Escapes {
    fn of(line: &str) -> Self {
        let mut escapes = Self::default();
        if !line.contains("\\n") {
            return escapes;
        }
        let bytes = line.as_bytes();
        let (mut quote, mut at) = (None, 0);
        while let Some(&byte) = bytes.get(at) {
            match (byte, bytes.get(at + 1)) {
                (b'\\', Some(b'n')) => {
                    let rest = &bytes[at + 2..];
                    escapes.total += 1;
                    if quote.is_none() {
                        escapes.unquoted += 1;
                        escapes.indented += usize::from(rest.starts_with(b"  ") || rest.starts_with(b"\\t"));
                    }
                }
                (b'\\', Some(next)) if quote.is_none() && next.is_ascii_alphabetic() => {
                    escapes.has_foreign |= !b"rtu".contains(next);
                }
                (b'"' | b'\'' | b'`', _) if quote == Some(byte) => quote = None,
                (b'"' | b'`', _) if quote.is_none() => quote = Some(byte),
                (b'\'', _) if quote.is_none() && !is_apostrophe(bytes, at) => quote = Some(byte),
                _ => {}
            }
            at += if byte == b'\\' { 2 } else { 1 };
        }
        escapes
    }
}

/// Whether the `'` at this offset is within a word. After a string's prefix, as in `f'…'`, it is a quote.
fn is_apostrophe(bytes: &[u8], at: usize) -> bool {
    let letters = bytes[..at].iter().rev().take(3).take_while(|byte| byte.is_ascii_alphabetic()).count();
    letters == 3 || !bytes[at - letters..at].iter().all(|byte| b"bfruBFRUEL".contains(byte))
}
