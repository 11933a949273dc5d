//! How Windows reads a path. Nothing here calls the system, so it is compiled and tested everywhere.

#![cfg_attr(not(windows), allow(dead_code))]

use std::path::{Path, PathBuf};

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];

/// Why Windows would refuse a name in this path, or take it for another name. Returns the cause and the next step.
pub(crate) fn path_problem(path: &str) -> Option<(&'static str, &'static str)> {
    let names = match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => &path[2..],
        [drive, b':', ..] if drive.is_ascii_alphabetic() => {
            return Some((
                "has no backslash after its drive, or names a stream",
                "Send it as in C:\\dir\\file",
            ));
        }
        _ => path,
    };
    names.split(['\\', '/']).filter(|name| !matches!(*name, "." | "..")).find_map(name_problem)
}

fn name_problem(name: &str) -> Option<(&'static str, &'static str)> {
    if name.contains(':') {
        Some(("holds a colon, which on Windows names a hidden stream of a file", "Send a name without one"))
    } else if name.contains(|letter| letter < ' ' || "<>\"|?*".contains(letter)) {
        Some((
            "holds a control character or one of < > \" | ? *, which Windows forbids",
            "Send a name without",
        ))
    } else if name.ends_with(['.', ' ']) {
        Some(("has a name that ends in a dot or a space, which Windows drops", "Send it without"))
    } else if is_device(name) {
        Some((
            "has a name that Windows keeps for a device, such as NUL or COM1, with any extension",
            "Choose another",
        ))
    } else {
        None
    }
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let is_digit = |rest: &str| matches!(rest.as_bytes(), [b'0'..=b'9']) || ["¹", "²", "³"].contains(&rest);
    DEVICES.contains(&stem.as_str())
        || NUMBERED_DEVICES.iter().any(|device| stem.strip_prefix(device).is_some_and(is_digit))
}

/// Turns a drive as Unix shells on Windows write it into Windows' own form, so that `/c/app` becomes `C:/app`.
///
/// Git Bash writes `/c`, WSL `/mnt/c`, Cygwin `/cygdrive/c`, and the path of a file URI has `/c:`.
pub(crate) fn from_unix_shell(path: &str) -> Option<String> {
    let rest = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|prefix| path.strip_prefix(prefix))?;
    let (drive, below) = rest.split_once(['/', '\\']).unwrap_or((rest, ""));
    match drive.as_bytes() {
        [letter] | [letter, b':'] if letter.is_ascii_alphabetic() => {
            Some(format!("{}:/{below}", char::from(letter.to_ascii_uppercase())))
        }
        _ => None,
    }
}

/// Where WSL mounts a path that begins with a drive: `C:\app` is `/mnt/c/app`.
pub(crate) fn in_wsl(path: &str) -> Option<String> {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            Some(format!("/mnt/{}", in_rules(path)))
        }
        _ => None,
    }
}

/// Whether this is a UNC or device path. Merely looking one up can make Windows log in to its host.
pub(crate) fn is_remote(path: &Path) -> bool {
    matches!(
        path.as_os_str().as_encoded_bytes(),
        [b'\\' | b'/', b'\\' | b'/', ..] | [b'\\', b'?', b'?', b'\\', ..]
    )
}

/// A verbatim path as people write it: `\\?\C:\a` is `C:\a`, and `\\?\UNC\host\share` is `\\host\share`.
pub(crate) fn without_verbatim_prefix(path: &Path) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path.into() };
    match rest.as_bytes() {
        [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic() => rest.into(),
        [b'U' | b'u', b'N' | b'n', b'C' | b'c', b'\\', ..] => format!(r"\{}", &rest[3..]).into(),
        _ => path.into(),
    }
}

/// The reverse of [`without_verbatim_prefix`]. The path must be absolute, with backslashes and no `.` or `..`.
pub(super) fn verbatim(path: &Path) -> PathBuf {
    let Some(text) = path.to_str() else { return path.into() };
    match text.as_bytes() {
        [b'\\', b'\\', b'?' | b'.', b'\\', ..] => path.into(),
        [b'\\' | b'/', b'\\' | b'/', ..] => format!(r"\\?\UNC{}", text[1..].replace('/', "\\")).into(),
        _ => format!(r"\\?\{text}").into(),
    }
}

/// An absolute path as rules see it: `C:\Users\a` is `c/Users/a`, and `\\host\share` is `host/share`.
pub(crate) fn in_rules(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.trim_start_matches('/').as_bytes() {
        [drive, b':', ..] => {
            format!("{}{}", char::from(drive.to_ascii_lowercase()), &path.trim_start_matches('/')[2..])
        }
        _ => path.trim_start_matches('/').into(),
    }
}

/// Whether a pattern has a backslash that must be meant as a separator, since what follows it needs no escape.
pub(crate) fn has_backslash_separator(pattern: &str) -> bool {
    pattern.split('\\').skip(1).any(|after| !after.starts_with(['[', ']', '{', '}', '!', '#', ' ']))
}

/// Converts the bytes of an `OsStr` back to UTF-16. They are UTF-8, but may hold lone surrogates.
pub(super) fn utf16_units(mut bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some(chunk) = bytes.utf8_chunks().next() {
        units.extend(chunk.valid().encode_utf16());
        bytes = match bytes[chunk.valid().len()..] {
            [] => &[],
            [0xED, high, low, ref rest @ ..] => {
                units.push(0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F));
                rest
            }
            [_, ref rest @ ..] => {
                units.push(0xFFFD);
                rest
            }
        };
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_windows_reads_as_something_else_are_refused() {
        let cases = [
            ("stream", r".env::$DATA a.txt:hidden C:\app\.git::$INDEX_ALLOCATION\config C:a.txt"),
            ("dot or a space", r".env. dir./a.txt C:\app\... a\b.\c"),
            ("device", r"NUL nul.txt src\Aux.tar.gz con/a COM1 lpt9.log COM¹ CONIN$ conout$.x"),
            ("forbids", "a*.txt what? a<b a>b a|b \"a\" a\tb"),
        ];
        for (why, paths) in cases {
            for path in paths.split(' ') {
                assert!(
                    path_problem(path).is_some_and(|(cause, _)| cause.contains(why)),
                    "{path}: {:?}",
                    path_problem(path)
                );
            }
        }
        assert!(path_problem(".env ").is_some() && path_problem("nul .txt").is_some());
    }

    #[test]
    fn ordinary_names_are_accepted() {
        let paths = r"a.txt .\a ..\b/../c C:\app\a.txt c:/app/ \\host\c$\a .env null console.log com10 lpt a.nul ~$a é";
        for path in paths.split(' ').chain([" a", "my file.txt"]) {
            assert_eq!(path_problem(path), None, "{path}");
        }
    }

    #[test]
    fn verbatim_paths_go_both_ways() {
        for (usual, exact) in [(r"C:\app\a", r"\\?\C:\app\a"), (r"\\host\share\a", r"\\?\UNC\host\share\a")] {
            assert_eq!(without_verbatim_prefix(exact.as_ref()).as_os_str(), usual);
            assert_eq!(verbatim(usual.as_ref()).as_os_str(), exact);
            assert_eq!(without_verbatim_prefix(usual.as_ref()).as_os_str(), usual);
            assert_eq!(verbatim(exact.as_ref()).as_os_str(), exact);
        }
    }

    #[test]
    fn drives_are_read_as_unix_shells_write_them() {
        for path in ["/c/app/a", "/C/app/a", "/mnt/c/app/a", "/cygdrive/c/app/a", "/c:/app/a"] {
            assert_eq!(from_unix_shell(path).as_deref(), Some("C:/app/a"), "{path}");
        }
        assert_eq!(from_unix_shell("/mnt/d").as_deref(), Some("D:/"));
        for path in ["c/app", "/app/c", "/mnt/wsl/a", "/mnt", "//c/app", "/1/a", "/é/a", "/"] {
            assert_eq!(from_unix_shell(path), None, "{path}");
        }
        assert_eq!(in_wsl(r"C:\app/a").as_deref(), Some("/mnt/c/app/a"));
        assert_eq!(in_wsl("C:a"), None);
    }

    #[test]
    fn devices_and_hosts_stay_remote() {
        for path in
            [r"\\?\GLOBALROOT\Device\x", r"\\?\C:", r"\\.\pipe\a", r"\??\UNC\h\s", r"\\?\UNC\h\s", "/\\h/s"]
        {
            assert!(is_remote(&without_verbatim_prefix(path.as_ref())), "{path}");
        }
        assert!(!is_remote(&without_verbatim_prefix(r"\\?\C:\a".as_ref())));
    }

    #[test]
    fn rules_see_a_drive_as_a_directory() {
        assert_eq!(in_rules(r"C:\Users\Ann"), "c/Users/Ann");
        assert_eq!(in_rules("//D:/a/**"), "d/a/**");
        assert_eq!(in_rules(r"\\host\share\a"), "host/share/a");
        assert!(has_backslash_separator(r"secrets\*") && has_backslash_separator(r"a\b"));
        assert!(!has_backslash_separator(r"app/\[id\].tsx") && !has_backslash_separator("a/b"));
    }

    #[test]
    fn a_lone_surrogate_survives_being_stored() {
        assert_eq!(utf16_units("aé😀".as_bytes()), Vec::from_iter("aé😀".encode_utf16()));
        assert_eq!(utf16_units(b"a\xED\xA0\xBDb\xED\xBF\xBF"), [0x61, 0xD83D, 0x62, 0xDFFF]);
        assert_eq!(utf16_units(b"\xFFa"), [0xFFFD, 0x61]);
    }
}
