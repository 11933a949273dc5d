//! Rich Text Format as text.

mod tokens;

use std::collections::{HashMap, HashSet};

use encoding_rs::{Encoding, WINDOWS_1252};

use self::tokens::{Token, Tokens};
use crate::flow::{Flow, comment_by, joined, picture};
use crate::{Content, Error, Note, Result};

/// How deep groups may lie inside each other. Real files stay below a hundred.
const MAX_DEPTH: usize = 10_000;

/// What the text in a group is for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Text,
    Fonts,
    Styles,
    /// Its own text is not shown, but a group inside it may be.
    Container,
    /// Nothing in it is shown.
    Skipped,
}

/// What to do with a group's text when the group ends.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Footnote,
    Endnote,
    Margin(&'static str),
    TextBox,
    Comment,
    Author,
    ListMarker,
    Picture,
    PropertyName,
    PropertyValue,
}

/// What a group inherits from the one around it.
#[derive(Clone, Copy, Default)]
struct Group {
    destination: Destination,
    font: Option<i32>,
    /// How many characters follow each `\u` for programs that do not know Unicode.
    fallback_length: usize,
    is_hidden: bool,
    is_deleted: bool,
    is_in_table: bool,
    heading: Option<u8>,
    list_depth: usize,
    /// This one is not inherited.
    ending: Option<Ending>,
}

#[derive(Default)]
struct Parser {
    flow: Flow,
    group: Group,
    outer: Vec<Group>,
    encoding: Option<&'static Encoding>,
    default_font: i32,
    font_encodings: HashMap<i32, &'static Encoding>,
    /// The latest paragraph style that was named, and the level of each style that is a heading.
    style: i32,
    heading_styles: HashMap<i32, u8>,
    /// Text that is not decoded yet, since one character can take several tokens.
    bytes: Vec<u8>,
    units: Vec<u16>,
    /// How many characters of a fallback are still to come.
    to_skip: usize,
    /// The last token was `\*`, which marks a group that a reader may skip.
    is_optional: bool,
    list_marker: String,
    author: String,
    property: String,
    picture_name: String,
    margins: HashSet<String>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let start = memchr::memchr(b'{', bytes).unwrap_or(bytes.len());
    let mut parser = Parser { group: Group { fallback_length: 1, ..Group::default() }, ..Parser::default() };
    let mut tokens = Tokens(&bytes[start..]);
    while let Some(token) = tokens.next() {
        // Some programs close the outermost group too early, so it only ends where no other brace follows.
        if token == Token::Close && parser.outer.len() == 1 {
            if memchr::memchr(b'}', tokens.0).is_none() {
                parser.flush();
                parser.end_paragraph()?;
                return parser.flow.finish();
            }
        } else {
            parser.take(token)?;
        }
    }
    Err(Error::corrupt("it ends too early"))
}

impl Parser {
    fn take(&mut self, token: Token) -> Result<()> {
        let is_optional = std::mem::take(&mut self.is_optional);
        match token {
            Token::Open => {
                self.flush();
                self.to_skip = 0;
                if self.outer.len() == MAX_DEPTH {
                    return Err(Error::corrupt("its groups are nested too deeply"));
                }
                self.outer.push(self.group);
                self.group.ending = None;
            }
            Token::Close => {
                self.flush();
                self.to_skip = 0;
                if let Some(ending) = self.group.ending {
                    self.end_group(ending)?;
                }
                self.group = self.outer.pop().unwrap_or_default();
            }
            _ if self.group.destination == Destination::Skipped => {}
            Token::Text(name) if self.group.destination == Destination::Styles => {
                let level = match name.to_ascii_lowercase().strip_prefix(b"heading ") {
                    Some(&[digit @ b'1'..=b'9', b';']) => Some(digit - b'0'),
                    _ => self.group.heading,
                };
                self.heading_styles.extend(level.map(|level| (self.style, level)));
            }
            Token::Text(text) => self.add_bytes(text),
            Token::Byte(byte) => self.add_bytes(&[byte]),
            Token::Word(b"*", _) => self.is_optional = true,
            Token::Word(b"uc", number) => self.group.fallback_length = number.unwrap_or(1).max(0) as usize,
            Token::Word(b"u", Some(unit)) => {
                self.flush_bytes();
                // The number is signed, so its low 16 bits are the UTF-16 unit.
                self.units.push(unit as u16);
                self.to_skip = self.group.fallback_length;
            }
            Token::Word(..) if self.to_skip > 0 => self.to_skip -= 1,
            Token::Word(name, number) => {
                self.flush();
                if !self.begin_destination(name)? {
                    if is_optional {
                        self.group.destination = Destination::Skipped;
                    } else {
                        self.control(name, number)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns whether the word says what its group is for.
    fn begin_destination(&mut self, name: &[u8]) -> Result<bool> {
        let ending = match name {
            b"footnote" => Ending::Footnote,
            b"header" | b"headerl" | b"headerr" | b"headerf" => Ending::Margin("header"),
            b"footer" | b"footerl" | b"footerr" | b"footerf" => Ending::Margin("footer"),
            b"shptxt" | b"dptxbxtext" => Ending::TextBox,
            b"annotation" => Ending::Comment,
            b"atnauthor" => Ending::Author,
            b"listtext" | b"pntext" => Ending::ListMarker,
            b"pict" => Ending::Picture,
            b"sn" => Ending::PropertyName,
            b"sv" if self.property == "wzDescription" => Ending::PropertyValue,
            _ => {
                self.group.destination = match name {
                    b"fonttbl" => Destination::Fonts,
                    b"stylesheet" => Destination::Styles,
                    // `upr` holds its text twice, and `ud` is the copy in Unicode.
                    b"shpinst" | b"picprop" | b"do" | b"upr" | b"sv" => Destination::Container,
                    b"ud" => Destination::Text,
                    b"shppict" => self.group.destination,
                    b"colortbl" | b"info" | b"listtable" | b"listoverridetable" | b"revtbl" | b"fldinst"
                    | b"nonshppict" | b"shprslt" | b"nonesttables" | b"objdata" | b"xe" | b"tc" | b"pn"
                    | b"ftnsep" | b"ftnsepc" | b"aftnsep" | b"aftnsepc" => Destination::Skipped,
                    _ => return Ok(false),
                };
                return Ok(true);
            }
        };
        if self.group.ending.is_none() && self.outer.len() > 1 {
            self.flow.open()?;
            let destination =
                if ending == Ending::Picture { Destination::Container } else { Destination::Text };
            let group = Group { is_in_table: false, heading: None, ..self.group };
            self.group = Group { destination, ending: Some(ending), ..group };
        }
        Ok(true)
    }

    fn control(&mut self, name: &[u8], number: Option<i32>) -> Result<()> {
        let is_on = number != Some(0);
        let number = number.unwrap_or(0);
        match name {
            b"ansicpg" => self.encoding = code_page(number),
            b"mac" => self.encoding = code_page(10000),
            b"deff" => self.default_font = number,
            b"f" => self.group.font = Some(number),
            b"fcharset" | b"cpg" if self.group.destination == Destination::Fonts => {
                let encoding = code_page(if name == b"cpg" { number } else { charset_code_page(number) });
                self.font_encodings.extend(self.group.font.zip(encoding));
            }
            b"plain" => self.group = Group { font: None, is_hidden: false, is_deleted: false, ..self.group },
            b"pard" => self.group = Group { is_in_table: false, heading: None, list_depth: 0, ..self.group },
            b"s" => {
                self.style = number;
                self.group.heading = self.heading_styles.get(&number).copied().or(self.group.heading);
            }
            b"intbl" => self.group.is_in_table = is_on,
            b"outlinelevel" => self.group.heading = (0..9).contains(&number).then(|| number as u8 + 1),
            b"ilvl" => self.group.list_depth = number.max(0) as usize,
            b"v" => self.group.is_hidden = is_on,
            b"deleted" | b"revised" => {
                if name == b"deleted" {
                    self.group.is_deleted = is_on;
                }
                if is_on {
                    self.flow.content().note(Note::TrackedChanges);
                }
            }
            b"ftnalt" if self.group.ending == Some(Ending::Footnote) => {
                self.group.ending = Some(Ending::Endnote);
            }
            b"cell" => {
                self.group.is_in_table = true;
                self.end_paragraph()?;
                self.flow.end_cell();
            }
            b"row" => self.flow.end_row()?,
            _ if !self.is_shown() => {}
            b"par" | b"sect" | b"page" | b"nestcell" => self.end_paragraph()?,
            _ => self.flow.push(special_character(name)),
        }
        Ok(())
    }

    fn end_paragraph(&mut self) -> Result<()> {
        let marker = std::mem::take(&mut self.list_marker);
        // A bullet is a single character, often from a font of symbols.
        let is_bullet =
            marker.chars().count() == 1 && !marker.starts_with(|first: char| first.is_ascii_digit());
        if !marker.is_empty() {
            self.flow.set_marker(self.group.list_depth, if is_bullet { "-" } else { &marker });
        }
        self.flow.set_heading(self.group.heading);
        if self.group.is_in_table {
            self.flow.end_paragraph_in_cell();
        } else {
            self.flow.end_row()?;
            self.flow.end_paragraph()?;
        }
        self.flow.clear_marker();
        Ok(())
    }

    fn end_group(&mut self, ending: Ending) -> Result<()> {
        let lines = self.flow.close()?;
        let is_visible = !self.group.is_hidden && !self.group.is_deleted;
        match ending {
            Ending::Footnote | Ending::Endnote if is_visible => {
                self.flow.add_note(ending == Ending::Endnote, &lines)
            }
            Ending::Margin(label) if self.margins.insert(joined(&lines)) => {
                self.flow.add_aside(label, &lines)
            }
            Ending::TextBox => self.flow.add_aside("text box", &lines),
            Ending::Comment => self.flow.add_aside(&comment_by(&std::mem::take(&mut self.author)), &lines),
            Ending::Author => self.author = joined(&lines),
            Ending::ListMarker => self.list_marker = joined(&lines),
            Ending::Picture if is_visible => {
                self.flow.push(&picture(&std::mem::take(&mut self.picture_name)))
            }
            Ending::PropertyName => self.property = joined(&lines),
            Ending::PropertyValue => self.picture_name = joined(&lines),
            _ => {}
        }
        Ok(())
    }

    fn is_shown(&self) -> bool {
        self.group.destination == Destination::Text && !self.group.is_hidden && !self.group.is_deleted
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let skipped = self.to_skip.min(bytes.len());
        self.to_skip -= skipped;
        if skipped < bytes.len() && self.is_shown() {
            self.flush_units();
            self.bytes.extend_from_slice(&bytes[skipped..]);
        }
    }

    fn flush(&mut self) {
        self.flush_bytes();
        self.flush_units();
    }

    fn flush_bytes(&mut self) {
        if !self.bytes.is_empty() {
            let of_font = self.font_encodings.get(&self.group.font.unwrap_or(self.default_font)).copied();
            let encoding = of_font.or(self.encoding).unwrap_or(WINDOWS_1252);
            self.flow.push(&encoding.decode_without_bom_handling(&self.bytes).0);
            self.bytes.clear();
        }
    }

    fn flush_units(&mut self) {
        if !self.units.is_empty() && self.is_shown() {
            // A Mac writes a line break as U+2028.
            self.flow.push(&String::from_utf16_lossy(&self.units).replace('\u{2028}', "↵"));
        }
        self.units.clear();
    }
}

fn special_character(name: &[u8]) -> &'static str {
    match name {
        b"line" => "↵",
        b"tab" => "\t",
        b"~" => "\u{A0}",
        b"_" => "-",
        b"emspace" | b"enspace" | b"qmspace" => " ",
        b"emdash" => "—",
        b"endash" => "–",
        b"bullet" => "•",
        b"lquote" => "‘",
        b"rquote" => "’",
        b"ldblquote" => "“",
        b"rdblquote" => "”",
        b"zwnj" => "\u{200C}",
        b"zwj" => "\u{200D}",
        _ => "",
    }
}

fn code_page(number: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(number.try_into().ok()?)
        .filter(|encoding| encoding.is_ascii_compatible())
}

/// The code page of a font's character set. 0 means that of the document.
fn charset_code_page(charset: i32) -> i32 {
    match charset {
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(body: &str) -> String {
        let fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}";
        read(format!(r"{{\rtf1\ansi\ansicpg1252\deff0{fonts}{body}}}").as_bytes()).unwrap().text
    }

    #[test]
    fn text_is_decoded_by_its_font_or_as_unicode() {
        assert_eq!(text(r"caf\'e9 {\f1\'e4\'e0} {\f2\'95\\\'8e\'a6} \{a\}"), "café да 表示 {a}\n");
        assert_eq!(text(r"\u8364?5 \uc2\u-10179??\u-8704\'3f\'3f{\uc0\u233 }e\-s"), "€5 😀ées\n");
        assert_eq!(text("one\\\ntwo\r\nfold\\bin2 }}\\line x"), "one\ntwofold↵x\n");
    }

    #[test]
    fn structure_is_kept_and_what_is_not_shown_is_left_out() {
        let body = r"{\header\pard Top\par}{\*\unknown no}\pard\outlinelevel1 Plan\par\pard{\listtext\'b7\tab}\ilvl1 a
{\deleted b}{\v c}{\*\atnauthor Ann}{\*\annotation Why?}{\footnote So.}\par\pard\intbl x\par y\cell z\cell\row\pard
{\field{\*\fldinst PAGE}{\fldrslt 7}}{\*\shppict{\pict 00ff}}{\nonshppict{\pict 00}}";
        let expected = "## Plan\n[header] Top\n  - a[^1]\n[comment by Ann] Why?\n[footnote 1] So.\n\
                        | x ¶ y | z |\n7[picture]\n";
        assert_eq!(text(body), expected);
    }

    #[test]
    fn a_cut_file_is_corrupt() {
        assert!(matches!(read(br"{\rtf1 {\b Hello} wor"), Err(Error::Corrupt(_))));
    }
}
