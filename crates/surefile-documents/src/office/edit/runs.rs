//! Writing a paragraph's tokens as runs.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Editor, NewParagraph};
use crate::office::map::{LINE_BREAK, Paragraph, Token, TokenKind, Wrapper};

/// Writes the content of one paragraph.
pub(super) struct RunWriter<'e> {
    editor: &'e Editor<'e>,
    prefix: &'e str,
    xml: String,
    /// The wrappers around this point. Each is written only once something goes inside it.
    wrappers: Vec<OpenWrapper>,
    run: Option<OpenRun<'e>>,
    /// The old runs of which something has been written.
    written_runs: HashSet<usize>,
}

struct OpenWrapper {
    kind: Wrapper,
    start: String,
    is_open: bool,
    was_opened: bool,
}

struct OpenRun<'e> {
    source: Option<usize>,
    start_tag: Option<&'e str>,
    properties: Cow<'e, str>,
    state: State,
    /// Its finished children, and the escaped text after them.
    children: String,
    text: String,
}

/// How a run relates to tracked changes.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Plain,
    Inserted,
    Deleted,
    /// New text that is not tracked, at a place inside a tracked insertion. It must not go if that is rejected.
    Untracked,
}

impl<'e> RunWriter<'e> {
    pub(super) fn new(editor: &'e Editor<'e>, prefix: &'e str) -> Self {
        Self {
            editor,
            prefix,
            xml: String::new(),
            wrappers: Vec::new(),
            run: None,
            written_runs: HashSet::new(),
        }
    }

    /// The content of each paragraph that `paragraph` becomes, with its properties if they differ.
    pub(super) fn write(mut self, paragraph: &'e Paragraph) -> Vec<(Option<&'e str>, String)> {
        let mut pieces = Vec::new();
        let mut style = None;
        for token in &paragraph.tokens {
            if let TokenKind::Break(next_style) = &token.kind {
                self.end_run();
                self.close_wrappers(0);
                pieces.push((style, std::mem::take(&mut self.xml)));
                style = next_style.as_deref();
            } else {
                self.token(paragraph, token);
            }
        }
        self.end_run();
        pieces.push((style, self.xml));
        pieces
    }

    /// The content of a new paragraph.
    pub(super) fn write_new(mut self, new: &'e NewParagraph) -> String {
        let state = if self.editor.map.is_tracking { State::Inserted } else { State::Plain };
        self.start_run(None, None, self.editor.revisions.renumbered(&new.run_properties).into(), state);
        self.new_text(&new.text);
        self.end_run();
        self.xml
    }

    fn token(&mut self, paragraph: &'e Paragraph, token: &Token) {
        let editor = self.editor;
        let copy = |range| editor.splices.copy(editor.parts, paragraph.part, range);
        let insertion = self.wrappers.last().filter(|wrapper| wrapper.kind == Wrapper::Insertion);
        let is_tracked =
            editor.map.is_tracking && !insertion.is_some_and(|by| editor.revisions.is_own(&by.start));
        match (&token.kind, token.run) {
            _ if token.is_deleted && !is_tracked => {}
            (TokenKind::Inserted(text), _) => {
                let state = match insertion {
                    _ if is_tracked => State::Inserted,
                    Some(_) if !editor.map.is_tracking => State::Untracked,
                    _ => State::Plain,
                };
                self.continue_run(paragraph, token.run, state);
                self.new_text(text);
            }
            (TokenKind::Open(kind), _) => {
                self.end_run();
                let start = copy(token.xml.clone());
                self.wrappers.push(OpenWrapper { kind: *kind, start, is_open: false, was_opened: false });
                if *kind == Wrapper::Whole {
                    self.open_wrappers(self.wrappers.len());
                }
            }
            (TokenKind::Close, _) => {
                self.end_run();
                if self.wrappers.pop().is_some_and(|wrapper| wrapper.is_open) {
                    self.xml.push_str(&copy(token.xml.clone()));
                }
            }
            (_, None) => self.verbatim(&copy(token.xml.clone())),
            (_, Some(run)) if !paragraph.runs[run].is_changed => {
                // An unchanged run is copied whole at its first token.
                if self.written_runs.insert(run) {
                    self.verbatim(&copy(paragraph.runs[run].xml.clone()));
                }
            }
            (kind, run) => {
                self.continue_run(
                    paragraph,
                    run,
                    if token.is_deleted { State::Deleted } else { State::Plain },
                );
                match kind {
                    TokenKind::Text => self.text(&paragraph.text[token.text.clone()]),
                    TokenKind::FieldCode if token.is_deleted => {
                        let prefix = self.prefix;
                        self.child(
                            &copy(token.xml.clone())
                                .replace(&format!("{prefix}instrText"), &format!("{prefix}delInstrText")),
                        );
                    }
                    _ => self.child(&copy(token.xml.clone())),
                }
            }
        }
    }

    fn verbatim(&mut self, xml: &str) {
        self.end_run();
        self.open_wrappers(self.wrappers.len());
        self.xml.push_str(xml);
    }

    /// Goes on with the open run if it has this source and state, and starts one otherwise.
    fn continue_run(&mut self, paragraph: &'e Paragraph, source: Option<usize>, state: State) {
        if self.run.as_ref().is_some_and(|run| run.source == source && run.state == state) {
            return;
        }
        self.end_run();
        let Some(index) = source else {
            return self.start_run(None, None, self.editor.mark_run_properties(paragraph).into(), state);
        };
        let run = &paragraph.runs[index];
        let is_copy = !run.is_changed || !self.written_runs.insert(index);
        let properties = if is_copy {
            self.editor.revisions.renumbered(run.properties).into()
        } else {
            run.properties.into()
        };
        self.start_run(source, Some(run.start_tag), properties, state);
    }

    fn start_run(
        &mut self,
        source: Option<usize>,
        start_tag: Option<&'e str>,
        properties: Cow<'e, str>,
        state: State,
    ) {
        self.run = Some(OpenRun {
            source,
            start_tag,
            properties,
            state,
            children: String::new(),
            text: String::new(),
        });
    }

    /// Adds text in which tabs and line breaks stand for elements.
    fn new_text(&mut self, text: &str) {
        let prefix = self.prefix;
        for (position, line) in text.split(LINE_BREAK).enumerate() {
            if position > 0 {
                self.line_break();
            }
            if !self.editor.is_word() {
                self.text(line);
                continue;
            }
            for (position, piece) in line.split('\t').enumerate() {
                if position > 0 {
                    self.child(&format!("<{prefix}tab/>"));
                }
                self.text(piece);
            }
        }
    }

    /// In Word a line break is inside a run, and on a slide it is between runs.
    fn line_break(&mut self) {
        let prefix = self.prefix;
        if self.editor.is_word() {
            return self.child(&format!("<{prefix}br/>"));
        }
        let Some(OpenRun { source, start_tag, properties, state, .. }) = &self.run else { return };
        let (source, start_tag, properties, state) = (*source, *start_tag, properties.clone(), *state);
        self.verbatim(&format!("<{prefix}br>{properties}</{prefix}br>"));
        self.start_run(source, start_tag, properties, state);
    }

    fn text(&mut self, text: &str) {
        if let Some(run) = &mut self.run {
            run.text.push_str(&quick_xml::escape::partial_escape(text));
        }
    }

    fn child(&mut self, xml: &str) {
        self.end_text();
        if let Some(run) = &mut self.run {
            run.children.push_str(xml);
        }
    }

    fn end_text(&mut self) {
        let Some(run) = self.run.as_mut().filter(|run| !run.text.is_empty()) else { return };
        let prefix = self.prefix;
        let name = if run.state == State::Deleted { "delText" } else { "t" };
        let space = if self.editor.is_word() { r#" xml:space="preserve""# } else { "" };
        let text = std::mem::take(&mut run.text);
        run.children.push_str(&format!("<{prefix}{name}{space}>{text}</{prefix}{name}>"));
    }

    fn end_run(&mut self) {
        self.end_text();
        let Some(run) = self.run.take().filter(|run| !run.children.is_empty()) else { return };
        let prefix = self.prefix;
        let start_tag = run.start_tag.map_or_else(|| format!("<{prefix}r>"), str::to_owned);
        let xml = format!("{start_tag}{}{}</{prefix}r>", run.properties, run.children);

        // New text does not become a part of someone else's tracked insertion.
        let is_in_insertion = self.wrappers.last().is_some_and(|wrapper| wrapper.kind == Wrapper::Insertion);
        let steps_out = is_in_insertion && matches!(run.state, State::Inserted | State::Untracked);
        let depth = self.wrappers.len() - usize::from(steps_out);
        self.close_wrappers(depth);
        self.open_wrappers(depth);
        self.xml.push_str(&match run.state {
            State::Inserted => self.editor.revisions.around(prefix, "ins", &xml),
            State::Deleted => self.editor.revisions.around(prefix, "del", &xml),
            State::Plain | State::Untracked => xml,
        });
    }

    /// Writes the start tags of the outer `count` wrappers, where they are not open.
    fn open_wrappers(&mut self, count: usize) {
        for wrapper in self.wrappers[..count].iter_mut().filter(|wrapper| !wrapper.is_open) {
            if wrapper.was_opened {
                wrapper.start = self.editor.revisions.renumbered(&wrapper.start);
            }
            self.xml.push_str(&wrapper.start);
            wrapper.is_open = true;
            wrapper.was_opened = true;
        }
    }

    /// Writes the end tags of all but the outer `count` wrappers.
    fn close_wrappers(&mut self, count: usize) {
        for wrapper in self.wrappers[count..].iter_mut().rev().filter(|wrapper| wrapper.is_open) {
            let name = wrapper.start[1..].split(|next: char| next == '>' || next.is_whitespace()).next();
            self.xml.push_str(&format!("</{}>", name.unwrap_or_default()));
            wrapper.is_open = false;
        }
    }
}
