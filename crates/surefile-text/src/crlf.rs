//! Holding a UTF-8 file whose lines all end in CRLF without keeping two copies of it.

use std::sync::OnceLock;

use crate::lines::count_breaks;

/// The file's text, with LF, and its bytes. Each can be computed from the other, so only one is kept until both are
/// needed.
#[derive(Debug)]
pub(crate) struct Crlf {
    text: OnceLock<String>,
    bytes: OnceLock<Vec<u8>>,
    byte_len: usize,
}

impl Crlf {
    /// Returns `stored` as the error if it has an LF without a CR before it.
    pub(crate) fn new(stored: String) -> Result<Self, String> {
        let is_bare = |at: usize| !stored[..at].ends_with('\r');
        if memchr::memchr_iter(b'\n', stored.as_bytes()).any(is_bare) {
            return Err(stored);
        }
        Ok(Self {
            byte_len: stored.len(),
            text: without_crs(stored.into_bytes()).into(),
            bytes: OnceLock::new(),
        })
    }

    pub(crate) fn text(&self) -> &str {
        self.text.get_or_init(|| without_crs(self.bytes.get().cloned().unwrap_or_default()))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.get_or_init(|| with_crs(self.text.get().cloned().unwrap_or_default()))
    }

    pub(crate) fn byte_len(&self) -> usize {
        self.byte_len
    }

    pub(crate) fn keep_only_bytes(&mut self) {
        if let Some(text) = self.text.take() {
            self.bytes.get_or_init(|| with_crs(text));
        }
    }

    pub(crate) fn into_bytes(mut self) -> Vec<u8> {
        self.keep_only_bytes();
        self.bytes.take().unwrap_or_default()
    }
}

fn without_crs(mut bytes: Vec<u8>) -> String {
    let (mut from, mut to, mut searched) = (0, 0, 0);
    while let Some(found) = memchr::memchr(b'\n', &bytes[searched..]) {
        let lf = searched + found;
        bytes.copy_within(from..lf - 1, to);
        (to, from, searched) = (to + lf - 1 - from, lf, lf + 1);
    }
    bytes.drain(to..from);
    // Only ASCII bytes were removed, so the rest is still valid UTF-8.
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

fn with_crs(text: String) -> Vec<u8> {
    let (mut missing, mut end) = (count_breaks(&text), text.len());
    let mut bytes = text.into_bytes();
    bytes.reserve_exact(missing);
    bytes.resize(end + missing, 0);
    while let Some(lf) = memchr::memrchr(b'\n', &bytes[..end]) {
        bytes.copy_within(lf..end, lf + missing);
        (missing, end) = (missing - 1, lf);
        bytes[lf + missing] = b'\r';
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_the_other() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..2000 {
            let stored: String =
                (0..random.usize(..9)).map(|_| ["é", "\r", "\r\n"][random.usize(..3)]).collect();
            let mut crlf = Crlf::new(stored.clone()).unwrap();
            assert_eq!((crlf.text(), crlf.byte_len()), (stored.replace("\r\n", "\n").as_str(), stored.len()));
            assert!(random.bool() || crlf.bytes() == stored.as_bytes());
            crlf.keep_only_bytes();
            assert!(random.bool() || crlf.text() == stored.replace("\r\n", "\n"));
            assert_eq!(crlf.into_bytes(), stored.as_bytes());
        }
        assert!(Crlf::new("a\r\n\n".into()).is_err() && Crlf::new("\n".into()).is_err());
    }
}
