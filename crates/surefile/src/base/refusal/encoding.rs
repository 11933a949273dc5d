//! What replies and refusals say about a file's encoding.

use std::path::Path;

use surefile_text::names::escaped;
use surefile_text::{Declaration, Encoding, Readings};

use super::{Code, Doubt, Refusal, display_path};
use crate::base::dialect::{Dialect, ToolNames};

/// A refusal shows a line in at most this many candidate encodings.
const MOST_READINGS: usize = 20;

/// A change depends on an encoding that is only a guess.
#[derive(Debug)]
pub(crate) struct Question<'a> {
    pub(crate) path: &'a Path,
    pub(crate) stake: Stake,
    /// The guess, and then the other plausible encodings, the likeliest first.
    pub(crate) encodings: Vec<Encoding>,
    /// `None` if all of the file's non-ASCII text is within hidden secrets.
    pub(crate) readings: Option<Readings>,
}

/// What the change would do that depends on the guess.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stake {
    /// Add characters that the plausible encodings store differently.
    Addition,
    /// Store the whole file in another encoding.
    Conversion,
}

impl Question<'_> {
    pub(crate) fn refusal(&self, tool_names: ToolNames) -> Refusal {
        let next_step = match tool_names.reader {
            Some(_) => format!(
                "Read the file{} with encoding set to the right one, then repeat the call with the text as it reads there.",
                tool_names.with_reader()
            ),
            None => {
                "Make the change in a shell, through `iconv`, or ask the user to name the right one in the \
                     encodings setting."
                    .into()
            }
        };
        let body = self.rows().iter().map(|row| format!("{row}\n")).collect();
        Refusal::new((Code::UncertainEncoding, self.cause(), next_step)).with_body(body)
    }

    /// The same question as a refusal that is given once.
    pub(crate) fn doubt(&self) -> Doubt {
        let remedy = format!(
            "If it is not {0}, make the change in a shell, through `iconv`. This call would use {0}.",
            self.encodings[0]
        );
        Doubt { code: Code::UncertainEncoding, loss: self.cause(), lines: self.rows(), remedy }
    }

    fn cause(&self) -> String {
        let stake = match self.stake {
            Stake::Addition => "the new text's bytes depend on it",
            Stake::Conversion => "converting it would make a wrong guess permanent",
        };
        let choices = match &self.readings {
            Some(readings) => format!("Line {}, likeliest first:", readings.line),
            None => format!("It may be {}.", names(&self.encodings)),
        };
        format!("the encoding of {} is a guess, and {stake}. {choices}", display_path(self.path))
    }

    fn rows(&self) -> Vec<String> {
        let texts = self.readings.iter().flat_map(|readings| &readings.texts).take(MOST_READINGS);
        texts.map(|(encodings, text)| format!("{}: {}", names(encodings), escaped(text, &[]))).collect()
    }
}

fn names(encodings: &[Encoding]) -> String {
    Vec::from_iter(encodings.iter().map(|encoding| encoding.name())).join(" or ")
}

/// `source` is what declares the encoding, if anything does.
pub(crate) fn unencodable(
    tool_names: ToolNames,
    path: &Path,
    character: char,
    encoding: Encoding,
    source: Option<&str>,
) -> Refusal {
    let declared = source.map(|source| format!(", which {source} asks for")).unwrap_or_default();
    let change_source = source.map(|source| format!("change {source} and ")).unwrap_or_default();
    let convert = match tool_names.dialect {
        Dialect::Native => "write the file with encoding=\"utf-8\"".into(),
        _ => format!("convert the file with a shell command such as `iconv -f {encoding} -t UTF-8`"),
    };
    Refusal::new(say!(Unencodable,
        "{} cannot hold {character:?} (U+{:04X}) in {encoding}{declared}.", display_path(path), u32::from(character)
        => "Use an escape or another character, or {change_source}{convert}."))
}

/// `source` is the declaration that limits the file to ASCII.
pub(crate) fn not_ascii(path: &Path, character: char, source: &str) -> Refusal {
    Refusal::new(say!(Unencodable,
        "{} cannot hold {character:?} (U+{:04X}) in ASCII, which {source} asks for.", display_path(path), u32::from(character)
        => "Use an escape or another character, or change {source} to UTF-8."))
}

pub(crate) fn invalid_byte(path: &Path) -> Refusal {
    Refusal::new(say!(Unencodable,
        "{} holds invalid bytes, shown as \u{FFFD}, and this would store that sign in place of one.", display_path(path)
        => "Leave those where they are, or put the intended characters there."))
}

/// The line of a reply that says which declarations were followed. `crlf_source` is what asks for CRLF.
pub(crate) fn stored_as(encoding: Option<Declaration>, crlf_source: Option<&str>) -> Option<String> {
    let encoding = encoding.map(|Declaration { encoding, bom, source }| match encoding {
        Encoding::Utf8 if bom => ("in UTF-8 with a BOM".to_owned(), source),
        _ => (format!("in {encoding}"), source),
    });
    const CRLF: &str = "with CRLF line ends";
    Some(match (encoding, crlf_source) {
        (None, None) => return None,
        (None, Some(source)) => format!("Stored {CRLF}, as {source} says."),
        (Some((how, source)), None) => format!("Stored {how}, as {source} says."),
        (Some((how, source)), Some(same)) if source == same => {
            format!("Stored {how} and {CRLF}, as {source} says.")
        }
        (Some((how, source)), Some(other)) => {
            format!("Stored {how}, as {source} says, and {CRLF}, as {other} says.")
        }
    })
}

/// The doubt about a change that edits a file's encoding declaration without converting its bytes.
pub(crate) fn relabelled(
    tool_names: ToolNames,
    path: &Path,
    declared: Declaration,
    actual: Encoding,
) -> Doubt {
    let Declaration { encoding, source, .. } = declared;
    Doubt {
        code: Code::Confirm,
        loss: format!(
            "{} would stay in {actual} while {source} says {encoding}, so programs would misread it.",
            display_path(path)
        ),
        lines: Vec::new(),
        remedy: format!("To change the bytes too, {}.", how_to_convert(tool_names, encoding)),
    }
}

fn how_to_convert(tool_names: ToolNames, encoding: Encoding) -> String {
    match tool_names.dialect {
        Dialect::Native => format!("write the file with encoding=\"{encoding}\""),
        _ => "convert the file with `iconv`".into(),
    }
}

pub(crate) fn false_declaration(
    tool_names: ToolNames,
    path: &Path,
    declared: Declaration,
    actual: Encoding,
) -> String {
    let Declaration { encoding, source, .. } = declared;
    let convert = how_to_convert(tool_names, encoding);
    format!(
        "{} is stored in {actual}, but {source} says {encoding}. Correct that, or {convert}.",
        display_path(path)
    )
}
