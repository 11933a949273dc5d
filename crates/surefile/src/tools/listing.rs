//! What `glob` and `grep` share: the line that ends their replies.

use std::path::Path;

use crate::access::path::Roots;
use crate::access::search::{SkipCounts, Skips};
use crate::base::lookalikes::listed_name;
use crate::base::refusal::counted;

/// The most results on a page. A caller that gets this many should narrow its search.
pub(super) const PAGE: u64 = 500;

/// The outcome of a search, for the line that ends its reply.
pub(super) struct Summary {
    /// What the list is of, such as "file".
    pub(super) noun: &'static str,
    pub(super) offset: u64,
    pub(super) total: u64,
    /// Follows the total, such as " in 3 files".
    pub(super) also: String,
    /// Sentences on what the search left out.
    pub(super) remarks: Vec<String>,
}

impl Summary {
    pub(super) fn new(noun: &'static str, offset: u64, total: u64, passed: &SkipCounts) -> Self {
        let mut summary = Self { noun, offset, total, also: String::new(), remarks: Vec::new() };
        if passed.ignored.count() > 0 {
            summary.remarks.push("Git-ignored files were skipped; include_ignored searches them.".into());
        }
        if let links @ 1.. = passed.links.count() {
            summary.remarks.push(format!("Did not follow {}.", counted(links, "symbolic link")));
        }
        if let unreadable @ 1.. = passed.unreadable.count() {
            summary.remarks.push(format!("{} could not be read.", counted(unreadable, "path")));
        }
        summary
    }

    pub(super) fn next_offset(&self, shown: u64) -> Option<u64> {
        Some(self.offset.saturating_add(shown)).filter(|&next| next < self.total)
    }

    pub(super) fn line(&self, shown: u64) -> String {
        let (total, offset) = (counted(self.total, self.noun) + &self.also, self.offset);
        let mut sentences = vec![match shown {
            _ if self.total == 0 => "No matches.".into(),
            0 if offset >= self.total => format!("offset={offset} skips all {total}."),
            _ if shown == self.total => format!("{total}."),
            _ => format!("{}-{} of {total}.", offset + 1, offset + shown),
        }];
        sentences.extend_from_slice(&self.remarks);
        sentences.extend(self.next_offset(shown).map(|next| format!("Next: offset={next}")));
        format!("[{}]", sentences.join(" "))
    }

    /// At least as long as any [`Summary::line`].
    pub(super) fn longest_line(&self) -> String {
        format!(
            "{} {total}-{total} of Next: offset={total}",
            self.line(self.total.saturating_sub(self.offset)),
            total = self.total
        )
    }
}

/// A path as a row of a list. Unlike a path in a sentence, it is never cut.
pub(super) fn row_for(roots: &Roots, path: &Path) -> String {
    listed_name(roots.shortest_path(path).as_os_str())
}

pub(super) fn skips(include_ignored: bool) -> Skips {
    if include_ignored { Skips::Git } else { Skips::Ignored }
}
