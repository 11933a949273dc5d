//! Storing a planned change in another encoding, and finding the characters that a change adds.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Encoding, RangeSet, Splices, Target, Unencodable, encode_new};

/// A whole file that is valid in `encoding`, in the form that `target` asks for.
pub fn recode(bytes: &[u8], encoding: Encoding, target: Target) -> Result<Vec<u8>, Unencodable> {
    let target = Target { encoding: target.encoding.or(Some((encoding, false))), ..target };
    encode_new(&encoding.decode(bytes).0, target)
}

impl Splices {
    /// The same change with its new text turned from UTF-8 into `encoding`, which must be a superset of ASCII, and
    /// with `crlf` its new LFs turned into CRLF. The offsets in `seen` refer to the result, and are updated to match.
    pub fn recoded(
        &self,
        old_len: usize,
        seen: &RangeSet,
        encoding: Option<Encoding>,
        crlf: bool,
    ) -> Result<(Self, RangeSet), Unencodable> {
        let is_affected = |byte: u8| encoding.is_some() && !byte.is_ascii() || crlf && byte == b'\n';
        let mut recoded = Self::default();
        // These splices lead from the planned result to the recoded one.
        let mut differences = Self::default();
        let (mut old_at, mut planned_at) = (0, 0);
        for (replaced, inserted) in self.iter() {
            planned_at += replaced.start - old_at;
            old_at = replaced.end;
            let mut bytes = Vec::with_capacity(inserted.len());
            for run in inserted.chunk_by(|&a, &b| is_affected(a) == is_affected(b)) {
                if is_affected(run[0]) {
                    let text = String::from_utf8_lossy(run);
                    let text = if crlf { text.replace('\n', "\r\n").into() } else { text };
                    let start = bytes.len();
                    encoding.unwrap_or(Encoding::Utf8).encode(&text, &mut bytes)?;
                    differences.push(planned_at..planned_at + run.len(), &bytes[start..]);
                } else {
                    bytes.extend_from_slice(run);
                }
                planned_at += run.len();
            }
            recoded.push(replaced, &bytes);
        }
        Ok((recoded, seen.after(&differences, self.new_len(old_len))))
    }

    /// The non-ASCII characters that occur more often in the result than in `old`. A character that only moves is not
    /// included.
    pub fn added_characters(&self, old: &[u8], encoding: Encoding) -> BTreeSet<char> {
        let mut balance = BTreeMap::<char, i64>::new();
        for (replaced, inserted) in self.iter() {
            for (bytes, step) in [(&old[replaced], -1), (inserted, 1)] {
                for character in encoding.decode(bytes).0.chars().filter(|character| !character.is_ascii()) {
                    *balance.entry(character).or_default() += step;
                }
            }
        }
        balance.into_iter().filter(|&(_, count)| count > 0).map(|(character, _)| character).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_seen_follows_the_recoded_bytes() {
        let mut planned = Splices::default();
        planned.push(1..2, "éé\n".as_bytes());
        planned.push(4..4, "ü".as_bytes());
        let seen = RangeSet::from_iter([1..6, 8..11]);
        let (recoded, seen) = planned.recoded(6, &seen, Some(Encoding::Latin1), true).unwrap();
        assert_eq!(recoded.apply(b"abcdef".to_vec()), b"a\xE9\xE9\r\ncd\xFCef");
        assert_eq!(seen.ranges(), [1..5, 7..9]);
    }
}
