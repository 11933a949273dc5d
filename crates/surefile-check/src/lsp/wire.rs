//! The protocol's framing of messages, and its file URIs.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 200;
const MAX_HEADERS: usize = 4;

/// Why there is no further message.
#[derive(Debug, PartialEq, Eq)]
pub enum ReadError {
    /// The stream has ended.
    Closed,
    /// What came is not a message.
    Malformed,
}

/// The bytes to send for a message.
pub fn frame(mut message: Value) -> Vec<u8> {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// Reads the next message.
pub fn read(from: &mut impl BufRead) -> Result<Value, ReadError> {
    let len = read_headers(from)?;
    let mut body = Vec::new();
    if from.take(len).read_to_end(&mut body).ok() != usize::try_from(len).ok() {
        return Err(ReadError::Closed);
    }
    let mut text = String::from_utf8_lossy(&body).into_owned();
    // A server in JavaScript may cut a message in the middle of a surrogate pair.
    let parsed = serde_json::from_str(&text).or_else(|_| {
        text = text.replace("\\ud", "\\uf").replace("\\uD", "\\uF");
        serde_json::from_str(&text)
    });
    parsed.ok().filter(Value::is_object).ok_or(ReadError::Malformed)
}

/// The URI of an absolute path.
pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

/// The path that a URI names. Servers differ in what they escape, so paths are compared instead of URIs.
pub fn path(uri: &Value) -> Option<PathBuf> {
    Url::parse(uri.as_str()?).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

fn read_headers(from: &mut impl BufRead) -> Result<u64, ReadError> {
    let mut len = None;
    for _ in 0..MAX_HEADERS {
        // Malformed input need not end in a line break, so the first byte is judged without waiting for one.
        match from.fill_buf().ok().and_then(|bytes| bytes.first()) {
            None => return Err(ReadError::Closed),
            Some(b'C' | b'c' | b'\r' | b'\n') => {}
            Some(_) => break,
        }
        let mut line = String::new();
        from.take(MAX_HEADER_BYTES).read_line(&mut line).map_err(|_| ReadError::Malformed)?;
        match (line.trim().to_ascii_lowercase().split_once(':'), len) {
            (Some(("content-length", value)), _) => {
                len = Some(
                    value
                        .trim()
                        .parse()
                        .ok()
                        .filter(|&len| len <= MAX_MESSAGE_BYTES)
                        .ok_or(ReadError::Malformed)?,
                );
            }
            (Some(("content-type", _)), _) => {}
            _ if !line.trim().is_empty() => break,
            (_, Some(len)) => return Ok(len),
            (_, None) => {}
        }
    }
    Err(ReadError::Malformed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_message_is_told_from_malformed_input_and_from_the_end() {
        let read = |text: &str| read(&mut text.as_bytes());
        assert_eq!(read("content-length:2\nContent-Type: x\n\n{}"), Ok(json!({})));
        assert_eq!(read("Content-Length: 14\r\n\r\n{\"a\":\"\\ud83d\"}"), Ok(json!({"a": "\u{f83d}"})));
        for closed in ["", "Content-Length: 9\r\n", "Content-Length: 9\r\n\r\n{"] {
            assert_eq!(read(closed), Err(ReadError::Closed), "{closed:?}");
        }
        for malformed in
            ["hello", "Cause: x\n", "\n\n\n\n\n", "Content-Length: 99999999999\n\n", "Content-Length: 1\n\n7"]
        {
            assert_eq!(read(malformed), Err(ReadError::Malformed), "{malformed:?}");
        }
    }

    #[test]
    #[cfg(windows)]
    fn drives_and_shares_survive_as_uris() {
        for (name, written) in [(r"C:\a b\é", "file:///C:/a%20b/%C3%A9"), (r"\\host\s\a", "file://host/s/a")]
        {
            assert_eq!(uri(name.as_ref()), written);
            assert_eq!(path(&written.into()), Some(name.into()));
        }
        assert_eq!(path(&"file:///c%3A/a".into()), Some(r"C:\a".into()));
    }

    #[test]
    #[cfg(unix)]
    fn any_name_survives_as_a_uri() {
        use std::os::unix::ffi::OsStringExt;

        let odd = PathBuf::from(std::ffi::OsString::from_vec(b"/a b/#%?\xFF\xC3\xA9.py".to_vec()));
        assert_eq!(uri(&odd), "file:///a%20b/%23%25%3F%FF%C3%A9.py");
        assert_eq!(path(&uri(&odd).into()), Some(odd));
        assert_eq!(path(&"file:/a/[é].py".into()), Some("/a/[é].py".into()));
    }
}
