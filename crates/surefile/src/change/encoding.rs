//! The last step of planning: the encoding and line endings that new text is stored in.
//!
//! A change is planned in the encoding that its file was read in. If the file is new or plain ASCII, this step applies
//! the encoding that the file or its project declares. If the encoding was guessed, it refuses a change that depends on
//! the guess. An edit that adds only ASCII to an existing file never reads the project's settings for an encoding.
//!
//! At this step the plan still applies to the view, which has markers for secrets. The encoding is judged by the real
//! bytes, but refusals quote only the view.

use std::collections::BTreeSet;

use surefile_text::{
    Alternatives, Basis, DECLARATION_REACH, Declaration, Encoding, Passage, RangeSet, Readings, Splices,
    Target, Unencodable, find_ascii_declaration, find_declaration, recode,
};

use super::Outcome;
use super::current::CurrentFile;
use crate::base::refusal::Refusal;
use crate::base::refusal::encoding::{self as words, Question, Stake};

/// A few characters of GBK or EUC-KR can be valid UTF-8 by chance. More bytes than this hardly can.
const MOST_BYTES_VALID_BY_CHANCE: usize = 8;

/// Puts a planned change into the form that is declared for its file, or refuses it if the form is uncertain.
pub(super) fn conform(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    let is_new = current.view().is_none_or(|old| old.document.byte_len() == 0);
    let old_encoding = current.view().map_or(outcome.encoding, |old| old.document.form().encoding);
    let keeps_encoding = outcome.encoding == old_encoding;
    // After an undo of such a conversion, the old bytes would still decode in the new encoding, but wrongly.
    let is_between_legacy = !keeps_encoding && old_encoding.is_legacy() && outcome.encoding.is_legacy();
    outcome.is_named = match outcome.requested.encoding {
        Some(_) => !is_between_legacy,
        None => keeps_encoding && current.basis() == Basis::Named,
    };
    let is_verbatim = current.settings().write_verbatim && (outcome.is_whole || is_new);
    if is_new {
        return if is_verbatim { Ok(()) } else { conform_new_file(current, outcome) };
    }
    let question = if !keeps_encoding {
        question_about_conversion(current, old_encoding)
    } else if outcome.requested.encoding.is_none() && !is_verbatim {
        question_about_addition(current, outcome)
    } else {
        None
    };
    match question {
        Some(question) if current.tool_names().reader.is_some() => {
            return Err(question.refusal(current.tool_names()));
        }
        // A caller that cannot read has no way to name an encoding, so it may accept the guess.
        Some(question) => outcome.doubts.push(question.doubt()),
        None => {}
    }
    if !is_verbatim {
        conform_existing_file(current, outcome)?;
    }
    if old_encoding.is_legacy() || !keeps_encoding || changes_first_lines(current, outcome) {
        check_declaration(current, outcome, keeps_encoding);
    }
    if old_encoding.is_legacy() || !keeps_encoding {
        forget_lost_evidence(current, outcome);
    }
    Ok(())
}

/// The refusal for text that cannot be stored. If the encoding is a guess, the guess may be what is wrong.
pub(super) fn unencodable(current: &CurrentFile<'_>, cause: Unencodable) -> Refusal {
    let path = current.file.path();
    let Unencodable::Character(character, encoding) = cause else { return words::invalid_byte(path) };
    let is_own = current.view().is_some_and(|old| old.document.form().encoding == encoding);
    if is_own && current.basis() == Basis::Guessed {
        let others = alternatives(current, encoding).storing_differently(&BTreeSet::from([character]));
        if !others.is_empty() {
            return question(current, Stake::Addition, encoding, &others).refusal(current.tool_names());
        }
    }
    let source = match current.basis() {
        Basis::Declared if is_own => {
            declared(current, view_of(current)).map(|declaration| declaration.source)
        }
        Basis::Setting if is_own => Some("the encodings setting"),
        _ => None,
    };
    words::unencodable(current.tool_names(), path, character, encoding, source)
}

fn conform_new_file(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    let planned = Vec::from_iter(outcome.splices.pieces(&[])).concat();
    if planned.is_empty() {
        return Ok(());
    }
    let mut project = current.file.project_form();
    if is_script(&planned) {
        project = project.for_script();
    }
    if !planned.is_ascii() && leaves_encoding_open(current, outcome, &planned) {
        require_no_ascii_declaration(current, outcome, &planned)?;
    }
    let encoding = leaves_encoding_open(current, outcome, &planned).then(|| {
        // A project may add a byte-order mark to the UTF-8 that the file itself declares.
        match (find_declaration(&planned, current.file.extension()), project.encoding) {
            (Some(own), Some(project)) if own.encoding == project.encoding => Some(project),
            (own, project) => own.or(project),
        }
    });
    let encoding = encoding.flatten().filter(|declared| {
        let is_unchanged =
            declared.encoding == Encoding::Utf8 || declared.encoding.is_legacy() && planned.is_ascii();
        declared.bom || !is_unchanged
    });
    let has_bare_lines = outcome.encoding.has_only_lf(&planned);
    let ending = project.crlf_source().filter(|_| has_bare_lines && outcome.requested.crlf.is_none());
    if encoding.is_none() && ending.is_none() {
        return Ok(());
    }
    let target = Target {
        encoding: encoding.map(|declared| (declared.encoding, declared.bom)),
        crlf: ending.map(|_| true),
    };
    let bytes =
        recode(&planned, outcome.encoding, target).map_err(|cause| refuse(current, cause, encoding))?;
    outcome.seen = RangeSet::default();
    outcome.seen.add_bytes(0..bytes.len());
    outcome.splices = Splices::whole(0, bytes);
    record(outcome, encoding, ending);
    Ok(())
}

/// Applies a declared encoding to a file that is all ASCII, and declared line endings to one without a line break.
fn conform_existing_file(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    let Some(old) = current.view() else { return Ok(()) };
    // This applies only to ASCII-compatible encodings, so the bytes can be searched without decoding.
    let text = &old.document.bytes()[old.document.text_bytes()];
    let inserted = || outcome.splices.iter().map(|(_, bytes)| bytes);
    let mut encoding = None;
    if !inserted().all(<[u8]>::is_ascii) && text.is_ascii() && old.mask.values().all(str::is_ascii) {
        let start = start_of_result(view_of(current), &outcome.splices);
        if leaves_encoding_open(current, outcome, &start) {
            require_no_ascii_declaration(current, outcome, &start)?;
            // Only a legacy encoding can apply. The existing bytes rule out UTF-16, and an edit adds no byte-order
            // mark.
            encoding = declared(current, &start).filter(|declared| declared.encoding.is_legacy());
        }
    }
    let adds_first_line_break = memchr::memchr2(b'\n', b'\r', text).is_none()
        && !matches!(outcome.encoding, Encoding::Wide { .. })
        && inserted().any(|bytes| bytes.contains(&b'\n'))
        && !inserted().any(|bytes| bytes.contains(&b'\r'));
    let mut ending = None;
    if adds_first_line_break && outcome.requested.crlf.is_none() && !is_script(text) {
        ending = current.file.project_form().crlf_source();
    }
    if encoding.is_some() || ending.is_some() {
        let to = encoding.map(|declared| declared.encoding);
        let recoded = outcome.splices.recoded(old.document.byte_len(), &outcome.seen, to, ending.is_some());
        (outcome.splices, outcome.seen) = recoded.map_err(|cause| refuse(current, cause, encoding))?;
        record(outcome, encoding, ending);
    }
    Ok(())
}

fn is_script(start: &[u8]) -> bool {
    start.starts_with(b"#!/") || start.starts_with(b"#! /")
}

/// Refuses new text beyond ASCII in a file that declares ASCII. `start` is the start of the result.
fn require_no_ascii_declaration(
    current: &CurrentFile<'_>,
    outcome: &Outcome,
    start: &[u8],
) -> Result<(), Refusal> {
    let Some(source) = find_ascii_declaration(start, current.file.extension()) else {
        return Ok(());
    };
    match outcome.splices.added_characters(view_of(current), Encoding::Utf8).first() {
        Some(&character) => Err(words::not_ascii(current.file.path(), character, source)),
        None => Ok(()),
    }
}

/// Whether the change is in UTF-8 only because nothing has said otherwise. `start` is the start of its result.
fn leaves_encoding_open(current: &CurrentFile<'_>, outcome: &Outcome, start: &[u8]) -> bool {
    outcome.encoding == Encoding::Utf8
        && outcome.requested.encoding.is_none()
        && current.file.forced_encoding(current.settings()).is_none()
        && !start.starts_with(Encoding::Utf8.bom())
}

fn declared(current: &CurrentFile<'_>, start: &[u8]) -> Option<Declaration> {
    find_declaration(start, current.file.extension()).or_else(|| current.file.project_form().encoding)
}

fn record(outcome: &mut Outcome, encoding: Option<Declaration>, crlf_source: Option<&str>) {
    outcome.encoding = encoding.map_or(outcome.encoding, |declared| declared.encoding);
    outcome.form_note = words::stored_as(encoding, crlf_source);
}

fn refuse(current: &CurrentFile<'_>, cause: Unencodable, declared: Option<Declaration>) -> Refusal {
    match (cause, declared) {
        (Unencodable::Character(character, encoding), Some(declared)) => words::unencodable(
            current.tool_names(),
            current.file.path(),
            character,
            encoding,
            Some(declared.source),
        ),
        _ => unencodable(current, cause),
    }
}

/// A conversion stores every character as it was read, and so makes a wrong guess permanent.
fn question_about_conversion<'a>(current: &'a CurrentFile<'_>, own: Encoding) -> Option<Question<'a>> {
    if current.basis() != Basis::Guessed {
        return None;
    }
    let alternatives = alternatives(current, own);
    let others = alternatives.reading_differently();
    let is_uncertain = !others.is_empty() || alternatives.is_thin() && own.is_legacy();
    is_uncertain.then(|| question(current, Stake::Conversion, own, &others))
}

fn question_about_addition<'a>(current: &'a CurrentFile<'_>, outcome: &Outcome) -> Option<Question<'a>> {
    if outcome.splices.iter().all(|(_, inserted)| inserted.is_ascii()) {
        return None;
    }
    let own = outcome.encoding;
    let text = &view_of(current)[current.document()?.text_bytes()];
    let added = || outcome.splices.added_characters(view_of(current), own);
    let others = match current.basis() {
        Basis::Guessed => alternatives(current, own).storing_differently(&added()),
        Basis::Evident if own == Encoding::Utf8 && may_be_utf8_by_chance(text) => {
            let added = added();
            let adds_cjk =
                added.iter().any(|&character| character >= '\u{3000}' && character.is_alphabetic());
            if !adds_cjk || stored_of(current).starts_with(own.bom()) {
                return None;
            }
            let others = Alternatives::of(stored_of(current), current.file.extension(), own).holding(&added);
            if others.is_empty() || declared(current, text).is_some_and(|declared| declared.encoding == own) {
                return None;
            }
            others
        }
        _ => return None,
    };
    (!others.is_empty()).then(|| question(current, Stake::Addition, own, &others))
}

/// Whether UTF-8 has only a few non-ASCII characters, all of two bytes.
fn may_be_utf8_by_chance(bytes: &[u8]) -> bool {
    let non_ascii =
        bytes.chunks(64).filter(|block| !block.is_ascii()).flatten().filter(|byte| !byte.is_ascii());
    let first = Vec::from_iter(non_ascii.take(MOST_BYTES_VALID_BY_CHANCE + 1));
    (1..=MOST_BYTES_VALID_BY_CHANCE).contains(&first.len()) && first.iter().all(|&&byte| byte < 0xE0)
}

fn alternatives(current: &CurrentFile<'_>, own: Encoding) -> Alternatives {
    let old = stored_of(current);
    let mut alternatives = Alternatives::of(old, current.file.extension(), own);
    // A few invalid bytes in a file that declares UTF-8 may just be damage.
    if alternatives.is_thin()
        && let Some(declared) = declared(current, old).filter(|declared| declared.encoding == Encoding::Utf8)
    {
        alternatives.include(declared.encoding);
    }
    alternatives
}

fn question<'a>(
    current: &'a CurrentFile<'_>,
    stake: Stake,
    own: Encoding,
    others: &[Encoding],
) -> Question<'a> {
    let encodings = Vec::from_iter([own].into_iter().chain(others.iter().copied()));
    Question {
        path: current.file.path(),
        stake,
        readings: Readings::of(view_of(current), &encodings),
        encodings,
    }
}

/// Whether a change is at the top of a file, in or beside a declaration.
fn changes_first_lines(current: &CurrentFile<'_>, outcome: &Outcome) -> bool {
    let Some((_, first_line, _, new)) = outcome.passages.first().map(Passage::parts) else { return false };
    outcome.encoding == Encoding::Utf8
        && first_line == 1
        && find_declaration(new.as_bytes(), current.file.extension()).is_some()
}

/// Warns if the result declares an encoding that its bytes are not in.
fn check_declaration(current: &CurrentFile<'_>, outcome: &mut Outcome, keeps_encoding: bool) {
    let (old, extension) = (view_of(current), current.file.extension());
    let Some(own) = find_declaration(&start_of_result(old, &outcome.splices), extension) else { return };
    let is_news = !keeps_encoding || find_declaration(old, extension) != Some(own);
    let is_false = own.encoding.for_reading() != outcome.encoding.for_reading();
    if is_news && is_false && !outcome.splices.pieces(old).all(<[u8]>::is_ascii) {
        let path = current.file.path();
        // An `encoding` argument says what the caller wants, and needs no confirmation.
        if keeps_encoding && outcome.requested.encoding.is_none() {
            outcome.doubts.push(words::relabelled(current.tool_names(), path, own, outcome.encoding));
        }
        outcome.warnings.push(words::false_declaration(current.tool_names(), path, own, outcome.encoding));
    }
}

/// If the result is all ASCII, the ledger keeps its legacy encoding only if that was certain. A declared encoding is
/// not kept, since it is looked up again when it is needed.
fn forget_lost_evidence(current: &CurrentFile<'_>, outcome: &mut Outcome) {
    let old = view_of(current);
    let hides_non_ascii = current.view().is_some_and(|old| !old.mask.values().all(str::is_ascii));
    if outcome.is_named || hides_non_ascii || !outcome.splices.pieces(old).all(<[u8]>::is_ascii) {
        return;
    }
    let is_uncertain = || !alternatives(current, outcome.encoding).reading_differently().is_empty();
    if current.basis() == Basis::Declared || current.basis() == Basis::Guessed && is_uncertain() {
        outcome.encoding = Encoding::Utf8;
    }
}

/// The bytes that the plan's splices apply to.
fn view_of<'a>(current: &'a CurrentFile<'_>) -> &'a [u8] {
    current.document().map_or(&[], |document| document.bytes())
}

fn stored_of<'a>(current: &'a CurrentFile<'_>) -> &'a [u8] {
    current.original.as_ref().map_or(&[], |old| old.unmasked())
}

fn start_of_result(old: &[u8], splices: &Splices) -> Vec<u8> {
    splices.pieces(old).flatten().copied().take(DECLARATION_REACH).collect()
}
