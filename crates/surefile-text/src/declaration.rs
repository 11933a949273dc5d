//! The encoding that a file declares in its own text.
//!
//! A declaration decides how new text is stored, so it counts only where its format puts it. A program that merely
//! mentions `encoding="latin-1"` declares nothing.

use crate::Encoding;

/// Declarations are looked for in this many bytes from the start.
pub const DECLARATION_REACH: usize = 8192;

const MARKUP_EXTENSIONS: [&str; 14] = [
    "asp", "aspx", "cfm", "cshtml", "erb", "htm", "html", "inc", "jsp", "php", "phtml", "shtml", "tpl",
    "xhtml",
];
/// Python and Ruby take any `#` comment with `coding:` in it for a declaration.
const SCRIPT_EXTENSIONS: [&str; 8] = ["gemspec", "pxd", "py", "pyi", "pyw", "pyx", "rake", "rb"];

/// An encoding that a file or its project asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The encoding.
    pub encoding: Encoding,
    /// Whether a new file begins with a byte-order mark.
    pub bom: bool,
    /// Where it is declared, such as "its XML declaration" or ".editorconfig".
    pub source: &'static str,
}

/// The declaration at the start of a file whose ASCII characters are single bytes.
pub fn find_declaration(start: &[u8], extension: &str) -> Option<Declaration> {
    let head = &head_of(start);
    let extension = extension.to_ascii_lowercase();
    if let Some((encoding, bom)) = xml_label(head).and_then(Encoding::for_label) {
        return Some(Declaration { encoding, bom, source: "its XML declaration" });
    }
    // The other kinds are read as ASCII, so they cannot truthfully name UTF-16.
    let declared = |encoding: Option<Encoding>, source| {
        let encoding = encoding.filter(|encoding| encoding.unit() == 1)?;
        Some(Declaration { encoding, bom: false, source })
    };
    let by_label = |label: Option<&str>, source| declared(label.and_then(encoding_for), source);
    by_label(coding_comment(head, &extension), "its coding comment").or_else(|| match extension.as_str() {
        "bat" | "cmd" => declared(chcp(head), "its chcp command"),
        "css" | "less" | "scss" => {
            by_label(head.strip_prefix("@charset").map(first_word), "its @charset rule")
        }
        "tex" => by_label(inputenc(head), "its inputenc option"),
        "po" | "pot" => by_label(value_of(head, "text/plain; charset"), "its Content-Type header"),
        "jsp" if head.contains("pageencoding") => {
            by_label(value_of(head, "pageencoding"), "its page directive")
        }
        _ if is_markup(head, &extension) => by_label(meta_charset(head), "its <meta> charset"),
        _ => None,
    })
}

/// Which declaration limits the file to ASCII, if one does. Programs that read such a file reject any other byte.
pub fn find_ascii_declaration(start: &[u8], extension: &str) -> Option<&'static str> {
    let head = &head_of(start);
    let is_ascii = |label: &str| ["ascii", "us-ascii", "us_ascii"].contains(&label);
    if xml_label(head).is_some_and(is_ascii) {
        return Some("its XML declaration");
    }
    coding_comment(head, &extension.to_ascii_lowercase())
        .is_some_and(is_ascii)
        .then_some("its coding comment")
}

/// The text in which declarations are looked for, in lower case.
fn head_of(start: &[u8]) -> String {
    let head = String::from_utf8_lossy(&start[..start.len().min(DECLARATION_REACH)]);
    head.trim_start_matches('\u{FEFF}').to_ascii_lowercase()
}

/// An encoding that the first kilobyte names after `coding` or `charset` in any way. It is a clue for a guess.
pub(crate) fn mentioned_encoding(start: &[u8]) -> Option<Encoding> {
    let head = String::from_utf8_lossy(&start[..start.len().min(1024)]).to_ascii_lowercase();
    ["coding", "charset"].into_iter().find_map(|name| value_of(&head, name).and_then(encoding_for))
}

/// An XML declaration without an encoding means UTF-8.
fn xml_label(head: &str) -> Option<&str> {
    let (attributes, _) = head.trim_start().strip_prefix("<?xml")?.split_once("?>")?;
    let is_declaration = attributes.starts_with(char::is_whitespace);
    is_declaration.then(|| value_of(attributes, "encoding").unwrap_or("utf-8"))
}

/// The comment of Python, Ruby, Emacs or Vim, in one of the first two lines.
fn coding_comment<'a>(head: &'a str, extension: &str) -> Option<&'a str> {
    let is_script = SCRIPT_EXTENSIONS.contains(&extension) || extension.is_empty();
    head.lines().take(2).find_map(|line| {
        let line = line.trim_start();
        let is_comment = line.starts_with(['#', '/', ';', '%', '-', '"', '<', '.', '(', '!', '\'']);
        let is_for_an_editor = line.contains("-*-") || line.contains("vim:");
        let declares = is_script && line.starts_with('#') || is_comment && is_for_an_editor;
        if declares { value_of(line, "coding") } else { None }
    })
}

/// The first code page that a batch file switches to. A later `chcp` usually restores the console's own.
fn chcp(head: &str) -> Option<Encoding> {
    let is_comment = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '@']);
        line.starts_with("::") || line.split_whitespace().next() == Some("rem")
    };
    head.lines().filter(|line| !is_comment(line)).flat_map(|line| line.split('&')).find_map(|command| {
        let words = command.split([' ', '\t', '@', '>', '(', ')']);
        let mut words = words.filter(|word| !["", "nul", "1", "2"].contains(word));
        words.next().filter(|word| ["chcp", "chcp.com"].contains(word))?;
        Encoding::for_code_page(words.next()?.parse().ok()?)
    })
}

fn inputenc(head: &str) -> Option<&str> {
    let option = head
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("\\usepackage[")?.split_once("]{inputenc}"))?;
    Some(if option.0 == "ansinew" { "windows-1252" } else { option.0 })
}

fn is_markup(head: &str, extension: &str) -> bool {
    MARKUP_EXTENSIONS.contains(&extension)
        || ["<!doctype html", "<html"].iter().any(|start| head.trim_start().starts_with(start))
}

/// From `<meta charset=…>`, or from the `content` of `<meta http-equiv=…>`. Comments are skipped.
fn meta_charset(head: &str) -> Option<&str> {
    let mut rest = head;
    loop {
        rest = rest.split_once('<')?.1;
        if rest.starts_with("!--") {
            rest = rest.split_once("-->")?.1;
        } else if let Some(tag) = rest.strip_prefix("meta") {
            let (attributes, after) = tag.split_once('>')?;
            let is_other_content = attributes.contains("content") && !attributes.contains("http-equiv");
            match value_of(attributes, "charset") {
                Some(label) if !is_other_content => return Some(label),
                _ => rest = after,
            }
        }
    }
}

/// The word after `name=` or `name:`.
fn value_of<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.match_indices(name)
        .find_map(|(at, _)| text[at + name.len()..].trim_start().strip_prefix(['=', ':']))
        .map(first_word)
}

fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\t', '"', '\'', '\\']);
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    &text[..end.unwrap_or(text.len())]
}

/// Also takes Emacs's spellings, such as `iso-latin-1-unix`.
fn encoding_for(label: &str) -> Option<Encoding> {
    let label = label.trim_end_matches('-');
    let label =
        ["-unix", "-dos", "-mac"].iter().find_map(|ending| label.strip_suffix(ending)).unwrap_or(label);
    let label = if label.starts_with("iso-latin") { &label["iso-".len()..] } else { label };
    Encoding::for_label(label).map(|(encoding, _)| encoding)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(extension: &str, text: &str) -> Option<&'static str> {
        find_declaration(text.as_bytes(), extension).map(|declaration| declaration.encoding.name())
    }

    #[test]
    fn declarations_are_found_where_their_formats_put_them() {
        for (extension, text, name) in [
            ("svg", "<?xml version='1.0' encoding = 'ISO-8859-1'?>", "ISO-8859-1"),
            ("xml", "<?xml version=\"1.0\"?>\n<a encoding=\"gbk\"/>", "UTF-8"),
            ("xml", "<?xml version=\"1.0\" encoding=\"UTF-16\"?>", "UTF-16LE"),
            ("py", "#!/usr/bin/python\r\n# This file uses the encoding: cp1251\r\n", "windows-1251"),
            ("el", ";; -*- mode: lisp; coding: iso-latin-2-unix-*-\n", "ISO-8859-2"),
            ("c", "/* vim: set fileencoding=koi8-r : */\n", "KOI8-R"),
            ("HTM", "<!-- <meta charset=gbk> -->\n<META CHARSET=Shift_JIS>", "Shift_JIS"),
            (
                "php",
                "<meta name=a><meta http-equiv='Content-Type'\n content='text/html; charset=euc-kr'>",
                "EUC-KR",
            ),
            ("", "<!DOCTYPE html><meta charset=\"windows-1250\"/>", "windows-1250"),
            ("jsp", "<%@ page pageEncoding=\"ISO-8859-1\" %>", "ISO-8859-1"),
            ("css", "@charset \"iso-8859-15\";", "ISO-8859-15"),
            ("bat", "rem chcp 437\r\n@echo off & CHCP 850>nul\r\nchcp 437\r\n", "CP850"),
            ("cmd", ">nul 2>&1 chcp.com 1251\r\n", "windows-1251"),
            ("bat", "@chcp 65001\n", "UTF-8"),
            ("tex", "%\\usepackage[utf8]{inputenc}\n\\usepackage[latin9]{inputenc}", "ISO-8859-15"),
            ("po", "\"Content-Type: text/plain; charset=ISO-8859-2\\n\"", "ISO-8859-2"),
        ] {
            assert_eq!(declared(extension, text), Some(name), "{text}");
        }
    }

    #[test]
    fn a_mention_is_no_declaration() {
        for (extension, text) in [
            ("py", "data = open(name, encoding='latin-1')\n"),
            ("py", "\n\n# coding: latin-1\n"),
            ("py", "# coding: utf-16\n"),
            ("py", "page = '<meta charset=\"gbk\">'\n"),
            ("md", "# Encoding: latin1\n\n<meta charset=\"gbk\">\n"),
            ("js", "// encoding: latin1 is what the server sends\n"),
            ("java", "String head = \"<?xml version='1.0' encoding='gbk'?>\";"),
            ("html", "<meta name=description content='use charset=gbk'><script charset=gbk>"),
            ("bat", "echo chcp 850\r\n:: a & chcp 850\r\nchcp %OLD%\r\n"),
            ("txt", "chcp 850\n"),
        ] {
            assert_eq!(declared(extension, text), None, "{text}");
        }
    }
}
