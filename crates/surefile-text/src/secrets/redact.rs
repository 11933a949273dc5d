//! Blanking secrets in text that is not a view of a file, such as a language server's message.

use std::collections::HashMap;

use super::Secret;

/// This many consecutive bytes of a secret count as a leak.
const PART: usize = 8;
const BLANK: &str = "****";

/// Replaces each secret, and each part of one, with asterisks. The result is never longer than the text.
pub fn redact(text: &str, secrets: &[Secret]) -> String {
    if secrets.is_empty() {
        return text.into();
    }
    let bytes = text.as_bytes();
    let mut parts: HashMap<&[u8], bool> = bytes.windows(PART).map(|part| (part, false)).collect();
    let mut is_secret = vec![false; bytes.len()];
    for Secret { value, .. } in secrets {
        for part in value.as_bytes().windows(PART) {
            if let Some(is_of_a_secret) = parts.get_mut(part) {
                *is_of_a_secret = true;
            }
        }
        if (BLANK.len()..PART).contains(&value.len()) {
            text.match_indices(value).for_each(|(at, _)| is_secret[at..at + value.len()].fill(true));
        }
    }
    for (at, _) in bytes.windows(PART).enumerate().filter(|(_, part)| parts[part]) {
        is_secret[at..at + PART].fill(true);
    }
    let mut redacted = String::new();
    for (at, character) in text.char_indices() {
        match is_secret[at] {
            true if at > 0 && is_secret[at - 1] && redacted.ends_with(BLANK) => {}
            true => redacted += BLANK,
            false => redacted.push(character),
        }
    }
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_from_the_middle_is_blanked_too() {
        let secrets = ["Zk81mQp0Lw77abXy", "p1n9"].map(|value| Secret { kind: "", value: value.into() });
        assert_eq!(redact("unknown `1mQp0Lw77`, é p1n9", &secrets), "unknown `****`, é ****");
    }
}
