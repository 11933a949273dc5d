//! The secrets that are recognised in any file: tokens, private keys and passwords in URLs.
//!
//! A token is recognized by its issuer's prefix, never by randomness alone, which would flag every hash.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::memmem;

use super::values::looks_random;
use super::{CONTEXT, Found, is_mixed, marker, run_len};

/// Each kind of token: its prefix, the minimum number of characters after that, and its description.
const TOKENS: &[(&str, usize, &str)] = &[
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("AIza", 35, "a Google API key"),
    ("GOCSPX-", 24, "a Google OAuth secret"),
    ("dop_v1_", 64, "a DigitalOcean token"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghu_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("ghr_", 36, "a GitHub token"),
    ("github_pat_", 60, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("npm_", 36, "an npm token"),
    ("pypi-AgE", 50, "a PyPI token"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xoxa-", 20, "a Slack token"),
    ("xapp-", 20, "a Slack token"),
    ("sk-ant-", 32, "an Anthropic API key"),
    ("sk-", 32, "a model API key"),
    ("gsk_", 48, "a Groq API key"),
    ("xai-", 48, "an xAI API key"),
    ("hf_", 34, "a Hugging Face token"),
    ("sk_live_", 24, "a Stripe key"),
    ("rk_live_", 24, "a Stripe key"),
    ("whsec_", 32, "a webhook's signing secret"),
    ("shpat_", 32, "a Shopify token"),
    ("AGE-SECRET-KEY-", 59, "an age key"),
];

/// A label, after which a long run of base64 is a secret.
const LABELS: &[(&str, usize, &str)] = &[
    ("aws_secret_access_key", 40, "an AWS secret key"),
    ("AWS_SECRET_ACCESS_KEY", 40, "an AWS secret key"),
    ("AccountKey=", 80, "an Azure storage key"),
    ("hooks.slack.com/services/", 40, "a Slack webhook"),
    ("discord.com/api/webhooks/", 70, "a Discord webhook"),
];

const PLACEHOLDER_WORDS: [&str; 16] = [
    "example",
    "your",
    "xxxx",
    "placeholder",
    "redacted",
    "changeme",
    "dummy",
    "sample",
    "insert",
    "replace",
    "000000",
    "123456",
    "abcdef",
    "password",
    "passwd",
    "secret",
];

const KEY_LABEL: &str = "PRIVATE KEY";
const URL_START: &str = "://";
/// A longer run of characters is data, not a token.
const MAX_TOKEN_LEN: usize = 1024;
const MAX_AUTHORITY_LEN: usize = 400;
/// Between two lines of a key there may be quotes, indentation or a log's prefix, but not more than this.
const MAX_GAP_LEN: usize = 200;

/// Finds the start of every kind of secret in one pass. Its patterns are in the order that [`find`] expects.
///
/// With more than 32 patterns the library chooses a wider vector search, which is twice as fast on source code.
static STARTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let starts = TOKENS.iter().chain(LABELS).map(|(start, ..)| *start).chain([KEY_LABEL, URL_START]);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(starts)
        .expect("a few short patterns are within every limit")
});

/// In a file of credentials, a URL's password counts as a secret even if it looks like an example.
pub(super) fn find(bytes: &[u8], is_credentials: bool) -> Vec<Found> {
    let (mut found, mut at) = (Vec::new(), 0);
    // Remembered, so that a long word full of prefixes is measured once.
    let mut word_end = 0;
    while let Some(hit) = STARTS.find(&bytes[at..]) {
        let (start, end, index) = (at + hit.start(), at + hit.end(), hit.pattern().as_usize());
        let before = found.len();
        if let Some(&(prefix, least, kind)) = TOKENS.get(index) {
            if start >= word_end {
                word_end = end + run_len(&bytes[end..], is_token_byte);
            }
            if begins_a_word(&bytes[..start]) && is_token_body(prefix, least, &bytes[end..word_end.max(end)])
            {
                found.push(Found { range: start..word_end, kind });
            }
        } else if let Some(&(_, least, kind)) = LABELS.get(index - TOKENS.len()) {
            found.extend(labelled(bytes, end, least).map(|range| Found { range, kind }));
        } else if hit.len() == KEY_LABEL.len() {
            found.extend(
                key_lines(bytes, start).into_iter().map(|range| Found { range, kind: "a private key" }),
            );
        } else if let Some(range) = url_password(bytes, end, is_credentials) {
            found.push(Found { range, kind: "a password in a URL" });
            // The user's name may be a token.
            at = end;
            continue;
        }
        at = if found.len() > before { found[found.len() - 1].range.end } else { start + 1 };
    }
    found
}

pub(super) fn has_key_label(bytes: &[u8]) -> bool {
    memmem::find(bytes, KEY_LABEL.as_bytes()).is_some()
}

/// Where a private key's label begins in these bytes, so that its body may go on after them.
pub(super) fn open_key(bytes: &[u8]) -> Option<usize> {
    let from = bytes.len().saturating_sub(CONTEXT);
    let label = from + memmem::find(&bytes[from..], KEY_LABEL.as_bytes())?;
    Some(label.saturating_sub(64))
}

/// A token may also follow an escape such as `\n` or `%3D`, a terminal's colour code, or a name that ends in `_`.
fn begins_a_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        // In Shift_JIS and similar encodings, the second byte of a character may look like a letter.
        [.., 0x80..=0xFF, _] => true,
        [code @ .., b'm' | b'K'] => {
            code.iter().rev().take(24).find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn is_token_body(prefix: &str, least: usize, body: &[u8]) -> bool {
    if !(least..=MAX_TOKEN_LEN).contains(&body.len()) {
        return false;
    }
    let has_shape = match prefix {
        // These prefixes also turn up by chance in base64, so their keys must have the exact length.
        "AKIA" | "ASIA" => {
            body.len() == least && body.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        "AIza" => body.len() == least,
        // A name in a program is made of words. A key has a long stretch in both cases, or with digits.
        _ => body.split(|byte| matches!(byte, b'-' | b'_')).any(|part| part.len() >= 12 && is_mixed(part)),
    };
    has_shape && !is_placeholder(body)
}

fn labelled(bytes: &[u8], after_label: usize, least: usize) -> Option<Range<usize>> {
    let rest = &bytes[after_label..bytes.len().min(after_label + MAX_TOKEN_LEN)];
    let start = run_len(rest, |byte| b" \t=:\"'\\".contains(&byte));
    let value = &rest[start..start + run_len(&rest[start..], |byte| is_base64(byte) || is_token_byte(byte))];
    (value.len() >= least && is_mixed(value) && !is_placeholder(value))
        .then(|| after_label + start..after_label + start + value.len())
}

/// The lines of the body of the key whose label is at `label`. There are none if that is not the key's first line.
fn key_lines(bytes: &[u8], label: usize) -> Vec<Range<usize>> {
    let before = &bytes[label.saturating_sub(40)..label];
    let kind_start = before.iter().rposition(|byte| *byte == b'-').map_or(0, |dash| dash + 1);
    let line_rest = &bytes[label..bytes.len().min(label + 32)];
    let Some(dashes) = memmem::find(line_rest, b"----") else { return Vec::new() };
    if kind_start == 0 || !before[kind_start..].trim_ascii_start().starts_with(b"BEGIN ") {
        return Vec::new();
    }
    let bytes = &bytes[..bytes.len().min(label + CONTEXT)];
    let mut at = label + dashes + run_len(&bytes[label + dashes..], |byte| byte == b'-');
    let mut lines: Vec<Range<usize>> = Vec::new();
    // Headers such as `Comment:` may stand before the body.
    let mut reach = at + 2 * MAX_GAP_LEN;
    let mut follows_a_line = false;
    while at < reach.min(bytes.len()) && !bytes[at..].starts_with(b"----") {
        let len = base64_len(&bytes[at..]);
        if len == 0 {
            // In a string, a line break is an escape.
            at += if matches!(bytes[at..], [b'\\', b'n' | b'r' | b't', ..]) { 2 } else { 1 };
            continue;
        }
        let (run, after) = (&bytes[at..at + len], &bytes[at + len..]);
        let is_full = match lines.is_empty() {
            true => len >= 32 && is_mixed(run) && memmem::find(&run.to_ascii_lowercase(), b"xxxx").is_none(),
            false => len >= 16,
        };
        let ends_its_line =
            matches!(after, [] | [b'\n' | b'\r' | b'\\' | b'"' | b'\'' | b'-', ..] | [b' ', b'-', ..]);
        if is_full || follows_a_line && ends_its_line && run != b"+" {
            lines.push(at..at + len);
        }
        if is_full {
            reach = at + len + MAX_GAP_LEN;
        }
        follows_a_line = is_full || follows_a_line && run == b"+";
        at += len;
    }
    lines
}

/// Some programs write a slash in JSON as `\/`.
fn base64_len(bytes: &[u8]) -> usize {
    let mut len = run_len(bytes, is_base64);
    while bytes[len..].starts_with(b"\\/") {
        len += 1 + run_len(&bytes[len + 1..], is_base64);
    }
    len
}

fn url_password(bytes: &[u8], start: usize, is_credentials: bool) -> Option<Range<usize>> {
    let rest = &bytes[start..bytes.len().min(start + MAX_AUTHORITY_LEN)];
    let is_in_authority = |byte: u8| match byte {
        b'/' | b'"' | b'\'' | b'`' => false,
        // People leave these unescaped in a password.
        b'?' | b'#' | 0x80.. => is_credentials,
        _ => byte.is_ascii_graphic(),
    };
    let authority = &rest[..run_len(rest, is_in_authority)];
    let at_sign = authority.iter().rposition(|byte| *byte == b'@').filter(|at| at + 1 < authority.len());
    let at_sign = at_sign.or_else(|| is_credentials.then(|| at_sign_after_slash(rest, authority))?)?;
    let name_start = if marker::starts(rest) { marker::LEN } else { 0 };
    let Some(colon) = (name_start..at_sign).find(|&at| rest[at] == b':') else {
        // Some services take a token in place of the user.
        let is_token = is_credentials && name_start == 0 && at_sign >= 16 && looks_random(&rest[..at_sign]);
        return is_token.then_some(start..start + at_sign);
    };
    let (user, password) = (&rest[..colon], &rest[colon + 1..at_sign]);
    let is_real = match is_credentials {
        true => super::credentials::is_value(password),
        false => password != user && looks_like_a_password(password),
    };
    is_real.then(|| start + colon + 1..start + at_sign)
}

/// The end of a password that has a slash or a quote, as one in base64 may. What follows the colon is then no port.
fn at_sign_after_slash(rest: &[u8], authority: &[u8]) -> Option<usize> {
    let after_colon = &authority[authority.iter().position(|byte| *byte == b':')? + 1..];
    let is_port = matches!(after_colon, [b'$', ..]) || after_colon.iter().all(u8::is_ascii_digit);
    let at_sign = run_len(rest, |byte| byte.is_ascii_graphic() && !b"@\",".contains(&byte));
    let is_password = !is_port && !rest.starts_with(b"[") && is_mixed(&rest[..at_sign]);
    (is_password && rest.get(at_sign) == Some(&b'@')).then_some(at_sign)
}

fn looks_like_a_password(password: &[u8]) -> bool {
    let is_template = password.first().is_some_and(|first| b"$%<[*.".contains(first))
        || password.iter().any(|byte| b"{(\\".contains(byte));
    let is_word = password.len() < 12 && password.iter().all(u8::is_ascii_lowercase);
    let is_name = password.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    password.len() >= 6 && !is_template && !is_word && !is_name && !is_placeholder(password)
}

fn is_placeholder(body: &[u8]) -> bool {
    let lower = body.to_ascii_lowercase();
    let distinct = lower.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() as usize;
    distinct < (body.len() / 2).min(7)
        || PLACEHOLDER_WORDS.iter().any(|word| memmem::find(&lower, word.as_bytes()).is_some())
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::find_secrets;

    fn found(text: &str) -> Vec<(&'static str, String)> {
        find_secrets(text, false).into_iter().map(|secret| (secret.kind, secret.value)).collect()
    }

    fn drawn(len: usize, seed: u64) -> String {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..len).map(|_| random.alphanumeric()).collect()
    }

    #[test]
    fn each_token_is_found_whole() {
        for (prefix, least, kind) in TOKENS {
            let body = if *least == 16 { drawn(16, 1).to_uppercase() } else { drawn(*least, 1) };
            let token = format!("{prefix}{body}");
            for text in [
                "\"a\\n@\"",
                "MY_TOKEN_@",
                "key = \"@\";",
                "-@\r\n",
                "?t%3D@&",
                "鍵@です",
                "\x1b[1;31m@\x1b[0m",
            ] {
                assert_eq!(found(&text.replace('@', &token)), [(*kind, token.clone())], "{text}");
            }
        }
        let value = drawn(88, 2);
        for (label, _, kind) in LABELS {
            let text = format!("{label}{}{value}", if label.ends_with(['=', '/']) { "" } else { " = " });
            assert_eq!(found(&text), [(*kind, value.clone())]);
        }
        let url = format!("postgres://app:{}@db/main", &value[..9]);
        assert_eq!(found(&url), [("a password in a URL", value[..9].into())]);
        let token = format!("ghp_{}", &value[..36]);
        assert_eq!(found(&format!("https://{token}:x-oauth-basic@host/a"))[0], ("a GitHub token", token));
    }

    #[test]
    fn every_line_of_a_key_is_found_however_it_is_quoted() {
        let lines = [drawn(64, 3), drawn(64, 4), "Ab==".to_owned()];
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE {}-----", "KEY"));
        for line_break in
            ["\n", "\r\n", "\\n", "\\r\\n", "\n    ", "\\n\",\n  \"", "\\n\" +\n \"", " ", "\n# "]
        {
            let text = format!("{begin}{line_break}{}{line_break}{end}\nafter\n", lines.join(line_break));
            let values = Vec::from_iter(found(&text).into_iter().map(|(_, value)| value));
            assert_eq!(values, lines, "{line_break:?}");
        }
        let cut_short = format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{}\n{}", lines[0], &lines[1][..9]);
        assert_eq!(found(&cut_short).len(), 2);
    }

    #[test]
    fn placeholders_and_names_pass() {
        for text in [
            &format!("ghp_{}", "x".repeat(36)),
            "AKIAIOSFODNN7EXAMPLE",
            "sk-your-api-key-goes-here-Your1234567890Key",
            "sk-toggleable-label-arrow-with-a-very-long-class-name",
            "hf_hub_download_with_progress_and_retries_enabled",
            "https://user:password@host redis://:${TOKEN}@host ftp://me:hunter@host http://host:8080/a@b",
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
            "http://localhost:3000?email=a@b.com",
            "da39a3ee5e6b4b0d3255bfef95601890afd80709",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }
}
