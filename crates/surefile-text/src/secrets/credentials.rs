//! Files of credentials, such as `.env`, in which the name of a value tells that it is a secret.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::memmem;

use super::names::{MAX_NAME_LEN, is_group_name, is_secret_name};
use super::values::{self, is_blank, is_name_byte, is_quote, line_end};
use super::{Found, is_mixed, marker, run_len};

/// A shorter value that also occurs elsewhere in the file probably does so by chance.
pub(super) const MIN_COPY_LEN: usize = 8;
const KIND: &str = "a credential";

/// The values of secret names. Lines that are commented out count too, since old keys are often kept that way.
pub(super) fn find(bytes: &[u8]) -> Vec<Found> {
    let (mut ranges, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let line = at..line_end(bytes, at);
        at = line.end + 1;
        match pgpass_password(bytes, line.clone()) {
            Some(password) => ranges.push(password),
            None => at = at.max(values_in(bytes, line, &mut ranges)),
        }
    }
    ranges.extend(dsn_passwords(bytes));
    let values = ranges.into_iter().filter(|range| is_value(&bytes[range.clone()]));
    values.map(|range| Found { range, kind: KIND }).collect()
}

/// The other places where the found values stand, such as a password inside a command.
pub(super) fn copies(bytes: &[u8], found: &[Found]) -> Vec<Found> {
    let values = found.iter().map(|found| &bytes[found.range.clone()]);
    let distinctive = values.filter(|value| value.len() >= MIN_COPY_LEN && is_mixed(value));
    // A DFA takes quadratic time to build for a long value that repeats itself.
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    let Ok(finder) = builder.build(distinctive) else {
        return Vec::new();
    };
    finder.find_iter(bytes).map(|copy| Found { range: copy.range(), kind: KIND }).collect()
}

/// False for an empty value, a boolean, a reference to another variable, or a marker.
pub(super) fn is_value(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    let is_reference = match value {
        [b'$', b'{', name @ .., b'}'] => {
            name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        }
        [b'$', name @ ..] => is_name(name),
        _ => false,
    };
    let is_switch =
        ["", "true", "false", "null"].iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
    !is_reference && !is_switch && marker::find_all(value).next().is_none()
}

/// Adds the values that begin on this line, and gives the offset at which the last one ends.
fn values_in(bytes: &[u8], line: Range<usize>, values: &mut Vec<Range<usize>>) -> usize {
    let (mut at, mut previous_word) = (line.start, &[][..]);
    // The quote that the line has opened so far, as in `URL="user=a;password=b"`.
    let mut open_quote = None;
    let first_word_start = line.start + run_len(&bytes[line.clone()], |byte| !byte.is_ascii_alphanumeric());
    let first_word = word_at(&bytes[first_word_start..line.end]);
    let is_comment = bytes[line.start..first_word_start].contains(&b'#');
    let is_in_braces = bytes[line.clone()].contains(&b'{') || bytes[line.clone()].ends_with(b",");
    while at < line.end {
        if marker::starts(&bytes[at..]) {
            at += marker::LEN;
            continue;
        }
        let (name_start, word) = (at, word_at(&bytes[at..line.end]));
        if word.is_empty() {
            if open_quote == Some(bytes[at]) {
                open_quote = None;
            } else if open_quote.is_none() && opens_a_quote(&bytes[line.clone()], at - line.start) {
                open_quote = Some(bytes[at]);
            }
            at += 1;
            continue;
        }
        at += word.len();
        let after_name = at + name_tail_len(&bytes[at..line.end], open_quote);
        let is_quoted_name = after_name > at && is_quote(bytes[after_name - 1]);
        let sign = after_name + run_len(&bytes[after_name..line.end], is_blank);
        let sign_len = match bytes[sign..line.end] {
            [b'?' | b'+', b'=', ..] => 2,
            [b'=' | b':', ..] => 1,
            _ => 0,
        };
        let start = sign + sign_len + run_len(&bytes[sign + sign_len..line.end], is_blank);
        let rest = &bytes[start..line.end];
        let words = [first_word, std::mem::replace(&mut previous_word, word), word];
        let has_value = sign_len > 0 || sign > after_name && needs_no_sign(words, rest, is_comment);
        if !has_value || !is_secret_name(word, rest) {
            continue;
        }
        if is_quoted_name && open_quote == Some(bytes[after_name - 1]) && bytes[after_name - 2] != b'\\' {
            open_quote = None;
        }
        let is_yaml = sign_len == 1 && bytes[sign] == b':';
        let is_first = !is_comment && name_start <= first_word_start;
        let column = name_start - line.start - usize::from(is_quoted_name && name_start > line.start);
        let is_empty = rest.is_empty() || rest.starts_with(b"# ");
        let opens_a_list = matches!(rest, [b'{' | b'[' | b'(', ..])
            && !marker::starts(rest)
            && (is_quoted_name || rest.trim_ascii_end().len() == 1);
        at = if (is_empty && is_yaml || opens_a_list) && is_group_name(word) {
            start
        } else if is_empty && is_first && is_yaml {
            values::yaml_children(bytes, line.end, column, values)
        } else if is_empty && is_first {
            values::ini_continuation(bytes, line.end, column, values)
        } else if is_empty {
            start
        } else if opens_a_list {
            values::list(bytes, start, values)
        } else if is_yaml && values::is_block_header(rest) {
            values::yaml_block(bytes, line.clone(), values)
        } else if let Some(end) = values::here_document(bytes, start..line.end, values) {
            end
        } else {
            let ends = |byte: u8| {
                Some(byte) == open_quote
                    || sign_len == 0 && is_blank(byte)
                    || is_quoted_name && is_in_braces && b",}".contains(&byte)
            };
            values::scalar(bytes, start..line.end, open_quote, ends, values)
        };
    }
    at
}

fn word_at(bytes: &[u8]) -> &[u8] {
    &bytes[..run_len(bytes, is_name_byte)]
}

/// The apostrophe of `Bob's` opens nothing, and neither does a quote that is never closed.
fn opens_a_quote(line: &[u8], at: usize) -> bool {
    is_quote(line[at])
        && !line[..at].last().is_some_and(u8::is_ascii_alphanumeric)
        && line[at + 1..].contains(&line[at])
}

/// The length of what still belongs to a name after one of its words: an index, or all up to its closing quote.
fn name_tail_len(rest: &[u8], open_quote: Option<u8>) -> usize {
    let rest = &rest[..rest.len().min(MAX_NAME_LEN)];
    let through = |last: u8| {
        let len = run_len(rest, |byte| byte != last && !b"=:".contains(&byte));
        if rest.get(len) == Some(&last) { len + 1 } else { 0 }
    };
    match (rest, open_quote) {
        ([b'\\', quote, ..], _) if is_quote(*quote) => 2,
        ([quote, ..], _) if is_quote(*quote) => 1,
        ([b'[', ..], _) => through(b']'),
        ([b' ', ..], Some(quote)) if matches!(rest[through(quote)..], [b':' | b'=', ..]) => through(quote),
        _ => 0,
    }
}

/// Whether whitespace alone separates the name from the value, as in `.netrc`, `.yarnrc`, some shells and command
/// options.
fn needs_no_sign([first, previous, name]: [&[u8]; 3], value: &[u8], is_comment: bool) -> bool {
    let is_netrc = matches!(name, b"password" | b"passwd")
        && matches!(first, b"machine" | b"default" | b"login" | b"password" | b"passwd")
        && previous != b"login"
        // `# password for the database` is prose.
        && (!is_comment || first == b"machine" || values::looks_random(word_at(value)));
    is_netrc
        || name.ends_with(b"_authToken")
        || previous == b"setenv"
        || first == b"set" && previous.starts_with(b"-")
        || name.starts_with(b"--") && !value.starts_with(b"-")
}

/// The passwords in `user:password@tcp(host)/database`, as Go's MySQL driver takes it.
fn dsn_passwords(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(bytes, "@tcp(").filter_map(|end| {
        let before = bytes[..end].iter().rev().take(MAX_NAME_LEN);
        let start = end - before.take_while(|byte| !byte.is_ascii_whitespace() && !is_quote(**byte)).count();
        let colon = (start..end).find(|&at| bytes[at] == b':' && !bytes[at..].starts_with(b"://"))?;
        Some(colon + 1..end)
    })
}

/// The last field of `host:port:database:user:password`.
fn pgpass_password(bytes: &[u8], line: Range<usize>) -> Option<Range<usize>> {
    let fields = Vec::from_iter(bytes[line.clone()].splitn(5, |byte| *byte == b':'));
    let [host, port, _, _, password] = fields[..] else { return None };
    let is_port = port == b"*" || !port.is_empty() && port.iter().all(u8::is_ascii_digit);
    (is_port && !host.contains(&b'=') && !host.trim_ascii_start().contains(&b' '))
        .then(|| line.end - password.len()..line.end)
}

#[cfg(test)]
mod tests {
    use crate::{Hider, MarkerKey, find_secrets};

    /// In each text, the secrets stand between « and ».
    #[test]
    fn values_are_found_as_people_write_them() {
        for marked in [
            "REGION=north\nDB_PASSWORD=«hunter2»\r\nexport apiKey = \"«a \\\" b»\" # old\n# TOKEN='«x»'",
            "SECRET=«a#b #c» # note\nKEY=\nKEY2= # none\nA_TOKEN=${OTHER}\nUSE_TOKEN=true\nPGPASSWORD=«pä ß»  ",
            "MONKEY=1\nKEYBOARD=us\nMAX_TOKENS=4096\nAUTH_URL=/a\nTOKENIZER=gpt\n# the password is below",
            "PASS=«'it'\\''s'»\nKEY=«\"unclosed»\nPORT=80",
            "KEY=\"«one»\n«two»\"\nPORT=80",
            "CONN=\"Server=a;Password=«b;»\"\nURL=redis://:«pw»@host/0\nU=https://a/?api_key=«k»",
            "DB_PASSWORD=«Zx81kqpw»\nCMD=mysql -p«Zx81kqpw»\nDB_USER=postgres\nPG_PASS=«postgres»",
            "//npm.example/:_authToken=«abc»\n_auth=«ZGVm»\nalways-auth=true\n_authToken \"«y»\"",
            "machine a login b password «c» account d\nmachine e\n  password «f»",
            "{\"auths\": {\"a\": {\"auth\": \"«x»\", \"pin_key\": «12», \"keys\": [«1»], \"user\": \"u\"}}}",
            "users:\n  token: «t»\n  key: |\n    «one»\n    «two»\n  name: n",
            "db:5432:*:app:«p:w»",
            "# it's old: KEY='«a»'\n# Bob's KEY=«a'b»\nKEY=«new» # until May: «0ld0ld0ld»\nPORT=80",
            "KEYID=«a»\nDBPW=«b»\nPASSCODE=«c»\nSECRET_Ü=«d»\nKEY[0]=«e»\nKEY?=«f»\nKEYCLOAK_URL=/a",
            "A='{\"password\":\"«a»\",\"user\":\"u\"}'\nB=\"{\\\"token\\\":\\\"«b»\\\",\\\"n\\\":1}\"",
            "set -gx A_TOKEN «a»\nOPTS=\"--password «b» --no-key -v\"\nH=\"Authorization: «Bearer c»\"",
            "KEYS=(\n  «a» # first\n  '«b»'\n)\nkeys = [\n  \"«c»\",\n]\nPORT=80",
            "key = <<-EOT\n  «a»\n  «b»\n  EOT\nKEY=«c\\»\n«d==»\nPASS=«e\\»\nPORT=80",
            "[pypi]\npassword =\n    «a»\nKEY=\n  PORT=80\n# API keys:\n  HOST=h",
            "password:\n  «a»\napi_keys:\n- «b»\nsecrets:\n  db: '«c»'\nauth:\n  user: u\nkey: >- # note\n  «d»",
            "- token:\n  name: n\n- \"password\": «a,b»",
            "{\"keys\": [\"«a»\"], \"tokens\": {\"ci\": \"«b»\"}, \"password (prod)\": \"«c»\", \"n\": \"m\"}",
            "\u{FEFF}machine a login password password «b»\n# machine c password «d»\n# password for c",
            "A=pg://u:«a/B'c»@h/db\nB=https://«0a1b2c3d4e5f6a7b8c»@h/1\nC=u:«p»@tcp(h:3306)/db",
            "A=http://h:80/a@b\nB=ssh://git@h/a\nC=http://h:${PORT}/a@b",
            "PORT=80\nK\0E\0Y\0=\0«a\0b»\0\r\0\n\0",
        ] {
            let expected =
                Vec::from_iter(marked.split('«').skip(1).map(|rest| rest.split('»').next().unwrap()));
            let found = find_secrets(&marked.replace(['«', '»'], ""), true);
            assert_eq!(Vec::from_iter(found.iter().map(|secret| &secret.value)), expected, "{marked}");

            // Text that an agent sends back has markers already, and nothing more is hidden in it.
            let hider = Hider::new(MarkerKey::new(|| [7; 16]), true);
            let view = hider.hide(&marked.replace(['«', '»'], "")).into_owned();
            assert_eq!(hider.hide(&view), view);
        }
    }
}
