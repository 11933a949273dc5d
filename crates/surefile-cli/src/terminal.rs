//! Diffs and questions for a person at a terminal.

use std::io::{self, BufRead, IsTerminal, Write};

use surefile::{Answer, ChangedFile, Question};
use surefile_text::names::escaped;
use surefile_text::{Hider, MarkerKey, Passage, Style, pretty};

use crate::platform::{self, Stream};

/// Each file under its heading, as suits this stream: wrapped and in colour only on a terminal.
pub(crate) fn diffs(files: &[ChangedFile], stream: &(impl Stream + IsTerminal)) -> String {
    let style = style_for(stream);
    files
        .iter()
        .map(|file| {
            let notice =
                if file.is_abridged() { "[This diff is large, and parts of it are left out.]\n" } else { "" };
            format!("{}\n{}{notice}", bold(&file.headline(), style), pretty(&file.hunks(), style))
        })
        .collect::<Vec<_>>()
        .join("\n")
}

/// The same for two texts of one file, with any token or key in them hidden.
pub(crate) fn text_diff(heading: &str, old: &str, new: &str, stream: &(impl Stream + IsTerminal)) -> String {
    let style = style_for(stream);
    let [old, new] = Hider::new(MarkerKey::new(MarkerKey::random_bytes), true).hide_both([old, new]);
    let hunks = Vec::from_iter(Passage::between(&old, &new).iter().flat_map(Passage::hunks));
    format!("{}\n{}", bold(&escaped(heading, &[]), style), pretty(&hunks, style))
}

/// Asks on the terminal of standard error. Standard input may be the content of a `write`.
pub(crate) fn ask(question: &Question) -> Answer {
    converse(question, true).unwrap_or_else(|error| failed(&error))
}

/// Asks about the person's own rewind, where no agent waits for a reason.
pub(crate) fn confirm(question: &Question) -> Answer {
    converse(question, false).unwrap_or_else(|error| failed(&error))
}

fn failed(error: &io::Error) -> Answer {
    Answer::No(Some(format!("the terminal failed: {error}")))
}

fn converse(question: &Question, is_for_agent: bool) -> io::Result<Answer> {
    let mut screen = io::stderr().lock();
    let mut keyboard = io::BufReader::new(platform::keyboard()?);
    let (diffs, style) = (diffs(question.files(), &screen), style_for(&screen));
    writeln!(screen, "{diffs}")?;
    let mut prompt = |text: &str| {
        write!(screen, "{text} ")?;
        let mut line = Vec::new();
        let is_answered = keyboard.read_until(b'\n', &mut line)? > 0;
        Ok::<_, io::Error>(is_answered.then(|| String::from_utf8_lossy(&line).trim().to_owned()))
    };
    let always = if question.offers_always() { "  [a] always for this file" } else { "" };
    loop {
        let Some(choice) =
            prompt(&format!("{}\n[y] yes{always}  [n] no:", bold(&question.headline(), style)))?
        else {
            return Ok(Answer::No(None));
        };
        match choice.to_lowercase().as_str() {
            "y" | "yes" => return Ok(Answer::Once),
            "a" | "always" if question.offers_always() => return Ok(Answer::Always),
            "n" | "no" if !is_for_agent => return Ok(Answer::No(None)),
            "n" | "no" => {
                return Ok(Answer::No(
                    prompt("A reason for the agent, if any:")?.filter(|reason| !reason.is_empty()),
                ));
            }
            _ => {}
        }
    }
}

fn style_for(stream: &(impl Stream + IsTerminal)) -> Style {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let width = platform::width(stream).map(usize::from).filter(|&width| width > 0);
    Style { width, colour: !is_plain && platform::shows_colour(stream) }
}

fn bold(text: &str, style: Style) -> String {
    if style.colour { format!("\x1B[1m{text}\x1B[0m") } else { text.into() }
}
