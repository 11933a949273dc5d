//! Comparing old and new text: which paragraphs stand for each other, and which of their words changed.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;

use surefile_text::{Block, changed_runs};

/// Two paragraphs that share this many words in a row are related, however long they are.
const RELATED_WORDS: usize = 4;

/// The runs of items that are the same, by their indexes.
fn same_items<T: Eq + Hash + Ord>(old: &[T], new: &[T]) -> Vec<Block> {
    let end = Block { old: old.len()..old.len(), new: new.len()..new.len() };
    let mut same = Vec::new();
    let mut from = (0, 0);
    for changed in changed_runs(old, new).into_iter().chain([end]) {
        if from.0 < changed.old.start {
            same.push(Block { old: from.0..changed.old.start, new: from.1..changed.new.start });
        }
        from = (changed.old.end, changed.new.end);
    }
    same
}

/// The old and new paragraphs that share their text, in order. Each block is one paragraph and its new form, one that
/// was split into several, or several that were joined into one.
pub(super) fn related(old: &[&str], new: &[&str]) -> Vec<Block> {
    let mut groups = Vec::new();
    let end = Block { old: old.len()..old.len(), new: new.len()..new.len() };
    let mut from = (0, 0);
    for same in same_items(old, new).into_iter().chain([end]) {
        let similar = similar_paragraphs(&old[from.0..same.old.start], &new[from.1..same.new.start]);
        groups.extend(similar.into_iter().map(|group| shifted(group, from)));
        from = (same.old.end, same.new.end);
        groups
            .extend(same.old.zip(same.new).map(|(old, new)| Block { old: old..old + 1, new: new..new + 1 }));
    }
    groups
}

fn shifted(block: Block, (old, new): (usize, usize)) -> Block {
    Block { old: old + block.old.start..old + block.old.end, new: new + block.new.start..new + block.new.end }
}

/// What an old paragraph and a new one share.
#[derive(Default)]
struct Link {
    bytes: usize,
    /// Whether that is the start or the end of the whole change, or several words in a row.
    is_telling: bool,
}

fn similar_paragraphs(old: &[&str], new: &[&str]) -> Vec<Block> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let size = |text: &str| words(text).map(str::len).sum::<usize>();
    let old_sizes: Vec<usize> = old.iter().map(|text| size(text)).collect();
    let new_sizes: Vec<usize> = new.iter().map(|text| size(text)).collect();
    // Each group is a list of links: the old index, the new index, and the bytes that they share.
    let mut groups: Vec<Vec<(usize, usize, usize)>> = Vec::new();
    for ((from, to), link) in links(old, new) {
        if !link.is_telling && link.bytes * 2 < old_sizes[from].min(new_sizes[to]) {
            continue;
        }
        let link = (from, to, link.bytes);
        let Some(group) =
            groups.last_mut().filter(|group| group.iter().any(|last| last.0 == from || last.1 == to))
        else {
            groups.push(vec![link]);
            continue;
        };
        if group[0].0 == from || group[0].1 == to {
            group.push(link);
        } else if group.pop_if(|last| last.2 < link.2).is_some() {
            // Text moved between two paragraphs that both remain. The stronger link decides.
            groups.push(vec![link]);
        }
    }
    groups.into_iter().map(|group| simplest_group(&group, old, new)).collect()
}

/// Paragraphs often begin or end with the same word. So a split or a join counts only if it keeps more text than
/// the best pair does alone.
fn simplest_group(group: &[(usize, usize, usize)], old: &[&str], new: &[&str]) -> Block {
    let first = group[0];
    let last = group[group.len() - 1];
    let &(from, to, _) = group.iter().max_by_key(|link| link.2).unwrap_or(&first);
    let alone = || links(&old[from..=from], &new[to..=to]).values().map(|link| link.bytes).sum::<usize>();
    if group.len() == 1 || alone() >= group.iter().map(|link| link.2).sum() {
        return Block { old: from..from + 1, new: to..to + 1 };
    }
    Block { old: first.0..last.0 + 1, new: first.1..last.1 + 1 }
}

fn links(old: &[&str], new: &[&str]) -> BTreeMap<(usize, usize), Link> {
    fn with_paragraphs<'t>(texts: &[&'t str]) -> (Vec<usize>, Vec<&'t str>) {
        texts.iter().enumerate().flat_map(|(index, text)| words(text).map(move |word| (index, word))).unzip()
    }
    let (old_paragraphs, old_words) = with_paragraphs(old);
    let (new_paragraphs, new_words) = with_paragraphs(new);
    let mut links: BTreeMap<_, Link> = BTreeMap::new();
    for same in same_items(&old_words, &new_words) {
        let is_at_start = same.old.start == 0 && same.new.start == 0;
        let is_at_end = same.old.end == old_words.len() && same.new.end == new_words.len();
        let is_telling = is_at_start || is_at_end || same.old.len() >= RELATED_WORDS;
        for (old, new) in same.old.zip(same.new) {
            let link = links.entry((old_paragraphs[old], new_paragraphs[new])).or_default();
            link.bytes += old_words[old].len();
            link.is_telling |= is_telling;
        }
    }
    links
}

/// The words that differ between two texts, as byte ranges.
pub(super) fn changed_words(old: &str, new: &str) -> Vec<Block> {
    let old_pieces: Vec<&str> = pieces(old).collect();
    let new_pieces: Vec<&str> = pieces(new).collect();
    let old_offsets = offsets(&old_pieces);
    let new_offsets = offsets(&new_pieces);
    let in_bytes = |block: Block| Block {
        old: old_offsets[block.old.start]..old_offsets[block.old.end],
        new: new_offsets[block.new.start]..new_offsets[block.new.end],
    };
    changed_runs(&old_pieces, &new_pieces).into_iter().map(in_bytes).collect()
}

/// `block` without the characters that its two sides share at their ends.
pub(super) fn trimmed(old: &str, new: &str, block: Block) -> Block {
    fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(same, _)| same.len_utf8()).sum()
    }
    let old = &old[block.old.clone()];
    let new = &new[block.new.clone()];
    let prefix = shared(old.chars(), new.chars());
    let suffix = shared(old[prefix..].chars().rev(), new[prefix..].chars().rev());
    let trim = |range: Range<usize>| range.start + prefix..range.end - suffix;
    Block { old: trim(block.old), new: trim(block.new) }
}

fn offsets(pieces: &[&str]) -> Vec<usize> {
    let mut offsets = vec![0];
    for piece in pieces {
        offsets.push(offsets[offsets.len() - 1] + piece.len());
    }
    offsets
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter(|piece| piece.starts_with(char::is_alphanumeric))
}

/// Words, and single characters between them. Chinese, Japanese and Thai have no spaces, so there each character counts.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |character: char| {
        let is_unspaced = matches!(character, '\u{E00}'..='\u{EFF}' | '\u{3040}'..='\u{9FFF}');
        let is_accent = matches!(character, '\u{300}'..='\u{36F}');
        (character.is_alphanumeric() && !is_unspaced) || is_accent
    };
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text.find(|character| !is_in_word(character)).unwrap_or(text.len());
        let (piece, rest) = text.split_at(word.max(first.len_utf8()));
        text = rest;
        Some(piece)
    })
}
