//! Text that was extracted from a file, and a cache of it, so that the next page needs no second parse.
#![cfg_attr(not(feature = "documents"), allow(dead_code))]

use std::sync::{Arc, Mutex};

use lru::LruCache;
use surefile_syntax::Heading;

use super::Format;
use crate::base::fingerprint::Fingerprint;
use crate::base::lock_ignoring_poison;

/// The cache drops its oldest texts once they come to more than this. The latest one stays, whatever its size.
const CACHE_BYTES: usize = 32 << 20;

/// What an entry is taken to cost besides its text, so that many small ones are bounded too.
const ENTRY_BYTES: usize = 4 << 10;

/// The text of a file that is not text itself.
#[derive(Debug)]
pub(crate) struct Extracted {
    /// The file's format, now that its content is known.
    pub(super) format: &'static dyn Format,
    /// UTF-8 with LF line endings, and with its secrets.
    pub(super) text: Arc<Vec<u8>>,
    pub(super) headings: Vec<Heading>,
    /// Whole sentences about the text, which each page shows.
    pub(super) notes: Vec<String>,
}

/// The latest extracted texts of a workspace, by the fingerprints of their files.
pub(crate) struct TextCache(Mutex<Entries>);

struct Entries {
    texts: LruCache<Fingerprint, Arc<Extracted>>,
    bytes: usize,
}

impl Default for TextCache {
    fn default() -> Self {
        Self(Mutex::new(Entries { texts: LruCache::unbounded(), bytes: 0 }))
    }
}

impl TextCache {
    pub(super) fn get(&self, file: Fingerprint) -> Option<Arc<Extracted>> {
        lock_ignoring_poison(&self.0).texts.get(&file).cloned()
    }

    pub(super) fn put(&self, file: Fingerprint, extracted: Extracted) -> Arc<Extracted> {
        let cost = |extracted: &Extracted| extracted.text.len() + ENTRY_BYTES;
        let extracted = Arc::new(extracted);
        let mut entries = lock_ignoring_poison(&self.0);
        entries.bytes += cost(&extracted);
        if let Some(replaced) = entries.texts.put(file, extracted.clone()) {
            entries.bytes -= cost(&replaced);
        }
        while entries.bytes > CACHE_BYTES
            && entries.texts.len() > 1
            && let Some((_, oldest)) = entries.texts.pop_lru()
        {
            entries.bytes -= cost(&oldest);
        }
        extracted
    }
}
