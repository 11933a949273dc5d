//! Diffs and questions for a person at a terminal.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};
use std::os::fd::AsFd;

use surefile::{Answer, ChangedFile, Question};
use surefile_text::{Style, pretty};

/// Each file under its heading, as suits this stream: wrapped and in colour only on a terminal.
pub(crate) fn diffs(files: &[ChangedFile], stream: &(impl AsFd + IsTerminal)) -> String {
    let style = style_for(stream);
    files
        .iter()
        .map(|file| format!("{}\n{}", bold(&file.headline(), style), pretty(&file.hunks(), style)))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Asks on the terminal of standard error. Standard input may be the content of a `write`.
pub(crate) fn ask(question: &Question) -> Answer {
    converse(question).unwrap_or_else(|error| Answer::No(Some(format!("the terminal failed: {error}"))))
}

fn converse(question: &Question) -> io::Result<Answer> {
    let mut screen = io::stderr().lock();
    let mut keyboard = io::BufReader::new(keyboard()?);
    let (diffs, style) = (diffs(question.files(), &screen), style_for(&screen));
    writeln!(screen, "{diffs}")?;
    let mut prompt = |text: &str| {
        write!(screen, "{text} ")?;
        let mut line = String::new();
        Ok::<_, io::Error>((keyboard.read_line(&mut line)? > 0).then(|| line.trim().to_owned()))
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
            "n" | "no" => {
                return Ok(Answer::No(
                    prompt("A reason for the agent, if any:")?.filter(|reason| !reason.is_empty()),
                ));
            }
            _ => {}
        }
    }
}

#[allow(clippy::disallowed_methods, reason = "it is no file of the user's")]
fn keyboard() -> io::Result<File> {
    let is_readable =
        rustix::fs::fcntl_getfl(io::stderr()).is_ok_and(|flags| flags.contains(rustix::fs::OFlags::RDWR));
    if is_readable {
        io::stderr().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open("/dev/tty")
    }
}

fn style_for(stream: &(impl AsFd + IsTerminal)) -> Style {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let width = rustix::termios::tcgetwinsize(stream)
        .ok()
        .map(|size| usize::from(size.ws_col))
        .filter(|&width| width > 0);
    Style { width, colour: stream.is_terminal() && !is_plain }
}

fn bold(text: &str, style: Style) -> String {
    if style.colour { format!("\x1B[1m{text}\x1B[0m") } else { text.into() }
}
