//! Choosing a file's encoding.
//!
//! The sources, most trusted first: a byte-order mark, the agent's argument, the user's setting, unambiguous content,
//! the
//! file's own declaration, its project's, and last a guess.

use crate::declaration::{find_declaration, mentioned_encoding};
use crate::guess::{Clues, guess};
use crate::{CHUNK, Encoding, binary};

const HEAD: usize = 8192;
/// The guesser manages about 5 MB/s, so it gets a sample: the first lines that are not ASCII.
const SAMPLE: usize = 16384;

/// What is known about a file besides its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// The file name's extension, without the dot.
    pub extension: &'a str,
    /// From the caller's argument. It is ignored if the bytes cannot be in it.
    pub requested: Option<Encoding>,
    /// From the user's settings.
    pub forced: Option<Encoding>,
    /// The project's declarations. They are consulted only for a file that is neither ASCII nor UTF-8.
    pub project: Option<&'a dyn Project>,
    /// The encoding at the agent's last read or change. It keeps an edit from changing the guess.
    pub remembered: Option<Remembered>,
}

/// Looks up the encoding that a file's project declares for it.
pub trait Project: std::fmt::Debug {
    /// The encoding, if there is one.
    fn declared_encoding(&self) -> Option<Encoding>;
}

/// The encoding that an agent last had for a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remembered {
    /// The encoding.
    pub encoding: Encoding,
    /// Whether the file still has the bytes that it had then.
    pub is_same_content: bool,
    /// Whether the agent named the encoding. Only then does it still apply after another program changes the file.
    pub is_named: bool,
}

/// An encoding, and the reason for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected {
    /// The encoding.
    pub encoding: Encoding,
    /// The reason.
    pub basis: Basis,
}

/// Why a file is taken to be in an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// It has a byte-order mark or the pattern of UTF-16, or is ASCII or valid UTF-8.
    Evident,
    /// The agent named the encoding.
    Named,
    /// The user's settings name it.
    Setting,
    /// The file or its project declares it.
    Declared,
    /// It was guessed from the content.
    Guessed,
}

/// The file is not text. The field describes it, such as "a PNG image".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binary(pub &'static str);

/// The encoding of a file that is wholly in memory.
pub fn detect(bytes: &[u8], hints: Hints<'_>) -> Result<Encoding, Binary> {
    detect_with_basis(bytes, hints).map(|detected| detected.encoding)
}

/// Like [`detect`], and gives the reason too.
pub fn detect_with_basis(bytes: &[u8], hints: Hints<'_>) -> Result<Detected, Binary> {
    let mut detector = Detector::new(bytes, hints)?;
    bytes.chunks(CHUNK).for_each(|chunk| detector.feed(chunk));
    Ok(detector.finish(hints.remembered))
}

/// Finds an encoding in fixed memory, from a file's chunks in order.
#[derive(Debug)]
pub struct Detector<'a> {
    hints: Hints<'a>,
    /// Known from the start of the file alone.
    certain: Option<Detected>,
    /// The start of the file, for its declaration.
    head: Vec<u8>,
    sample: Sample,
}

/// The first lines of a file that are not ASCII.
#[derive(Debug, Default)]
struct Sample {
    bytes: Vec<u8>,
    in_sampled_line: bool,
}

impl<'a> Detector<'a> {
    /// Examines the start of a file. Those bytes must then also be fed, like the rest.
    pub fn new(start: &[u8], hints: Hints<'a>) -> Result<Self, Binary> {
        let head = &start[..start.len().min(HEAD)];
        let marked = Encoding::for_bom(head).map(|encoding| Detected { encoding, basis: Basis::Evident });
        let certain = marked.or_else(|| wide_without_bom(head, hints));
        // What was accepted as text stays text, whatever an edit has put into it.
        if !hints.remembered.is_some_and(|remembered| remembered.is_same_content) {
            if let Some(name) = binary::by_signature(head) {
                return Err(Binary(name));
            }
            let wide = certain.map(|certain| certain.encoding).filter(|encoding| encoding.unit() > 1);
            let decoded = wide.map(|encoding| encoding.decode(head).0);
            if binary::looks_binary(decoded.as_ref().map_or(head, String::as_bytes), hints.extension)
                && (wide.is_some() || !binary::is_text_with_gaps(start, hints.extension))
            {
                return Err(Binary("a binary file"));
            }
        }
        Ok(Self { hints, certain, head: Vec::new(), sample: Sample::default() })
    }

    /// An encoding with the same code unit as the final one, which is enough to find line breaks.
    pub fn provisional(&self) -> Encoding {
        self.certain.map_or(Encoding::Utf8, |certain| certain.encoding)
    }

    /// Adds the file's next chunk.
    pub fn feed(&mut self, chunk: &[u8]) {
        if self.certain.is_none() {
            self.head.extend_from_slice(&chunk[..chunk.len().min(HEAD - self.head.len())]);
            self.sample.feed(chunk);
        }
    }

    /// Returns the result. `remembered` is as in [`Hints`]; it is passed here because it may depend on the whole file's
    /// hash.
    pub fn finish(self, remembered: Option<Remembered>) -> Detected {
        if let Some(certain) = self.certain {
            return certain;
        }
        let is_narrow = |encoding: &Encoding| encoding.unit() == 1;
        let sample = &self.sample;
        // Any ASCII file reads as UTF-8, so naming that settles nothing. Models often send it unasked.
        let settles = |encoding: &Encoding| encoding.is_legacy() || !sample.bytes.is_empty();
        let remembered = remembered.filter(|remembered| is_narrow(&remembered.encoding));
        let same_content = remembered.filter(|known| known.is_same_content).map(|known| known.encoding);
        let named = remembered.filter(|known| known.is_named).map(|known| known.encoding).filter(settles);
        let because = |basis, encoding| Detected { encoding, basis };

        let requested = self.hints.requested.filter(is_narrow).filter(settles);
        let requested = requested.filter(|&encoding| sample.may_be_in(encoding));
        if let Some(encoding) = requested.or(named.and(same_content)) {
            return because(Basis::Named, encoding);
        }
        if let Some(encoding) = self.hints.forced.filter(is_narrow) {
            return because(Basis::Setting, encoding);
        }
        if let Some(encoding) = named.filter(|_| sample.bytes.is_empty()) {
            return because(Basis::Named, encoding);
        }
        if sample.is_utf8() {
            return match same_content {
                Some(encoding) if encoding.is_legacy() => because(Basis::Guessed, encoding),
                _ => because(Basis::Evident, Encoding::Utf8),
            };
        }
        let is_mostly_utf8 = is_mostly_utf8(&sample.bytes);
        if let Some(encoding) = named.filter(|&encoding| !is_mostly_utf8 && sample.may_be_in(encoding)) {
            return because(Basis::Named, encoding);
        }
        let fits = |encoding: &Encoding| is_narrow(encoding) && sample.may_be_in(*encoding);
        let own = find_declaration(&self.head, self.hints.extension).map(|declaration| declaration.encoding);
        // An edit of a declaration does not convert the file, and a program that converts it may leave that alone.
        let own = own.filter(fits).filter(|&own| same_content.is_none_or(|known| known == own));
        let own = own.filter(|&own| !is_mostly_utf8 || own == Encoding::Utf8 || sample.is_short());
        if let Some(encoding) = own.or_else(|| self.hints.project?.declared_encoding().filter(fits)) {
            return because(Basis::Declared, encoding);
        }
        let guessed = || {
            let clues = Clues { extension: self.hints.extension, mentioned: mentioned_encoding(&self.head) };
            if is_mostly_utf8 { Encoding::Utf8 } else { guess(&sample.bytes, clues) }
        };
        because(Basis::Guessed, same_content.unwrap_or_else(guessed))
    }
}

/// The part of a file that a guess is made from.
pub(crate) fn sample_of(bytes: &[u8]) -> Vec<u8> {
    let mut sample = Sample::default();
    bytes.chunks(CHUNK).for_each(|chunk| sample.feed(chunk));
    sample.bytes
}

impl Sample {
    fn feed(&mut self, mut chunk: &[u8]) {
        // Without an early exit, this is several times faster than finding where the ASCII ends.
        if self.is_sampling()
            && !self.in_sampled_line
            && chunk.iter().fold(0u8, |bits, byte| bits | byte).is_ascii()
        {
            return;
        }
        while self.is_sampling() && !chunk.is_empty() {
            if !self.in_sampled_line {
                let ascii = encoding_rs::Encoding::ascii_valid_up_to(chunk);
                if ascii == chunk.len() {
                    return;
                }
                // The guesser weighs a letter by its neighbours.
                chunk = &chunk[ascii.saturating_sub(32)..];
                self.take(&mut chunk, ascii.min(32));
            }
            let reach = &chunk[..chunk.len().min(SAMPLE)];
            // Stop at the line's end, or once a long line has returned to ASCII.
            let end = memchr::memchr(b'\n', reach).map(|at| at + 1);
            let calm = reach[..end.unwrap_or(reach.len())].chunks_exact(64).position(<[u8]>::is_ascii);
            let end = calm.map(|block| block * 64 + 32).or(end);
            self.in_sampled_line = end.is_none();
            let len = end.unwrap_or(reach.len());
            self.take(&mut chunk, len);
        }
    }

    fn is_sampling(&self) -> bool {
        self.bytes.len() < SAMPLE
    }

    fn take(&mut self, chunk: &mut &[u8], len: usize) {
        self.bytes.extend_from_slice(&chunk[..len]);
        *chunk = &chunk[len..];
    }

    /// A full sample may end within a character.
    fn is_utf8(&self) -> bool {
        if self.is_sampling() { str::from_utf8(&self.bytes).is_ok() } else { binary::is_utf8(&self.bytes) }
    }

    fn non_ascii_bytes(&self) -> usize {
        self.bytes.iter().filter(|byte| !byte.is_ascii()).count()
    }

    /// Whether much of it could be valid UTF-8 by chance.
    fn is_short(&self) -> bool {
        self.non_ascii_bytes() < 16
    }

    /// Whether it is valid in the encoding, but for a little damage.
    fn may_be_in(&self, encoding: Encoding) -> bool {
        match encoding {
            Encoding::Utf8 => self.is_utf8() || is_mostly_utf8(&self.bytes),
            _ => encoding.decode(&self.bytes).1 * 20 <= self.non_ascii_bytes(),
        }
    }
}

fn wide_without_bom(head: &[u8], hints: Hints<'_>) -> Option<Detected> {
    let wide = |basis, encoding: Encoding| (encoding.unit() > 1).then_some(Detected { encoding, basis });
    let sniffed = || {
        memchr::memchr(0, head)?;
        [Encoding::UTF16_LE, Encoding::UTF16_BE].into_iter().find(|&wide| reads_as_utf16(head, wide))
    };
    // Wide text has NULs or control bytes somewhere, which other text does not.
    let has_odd_bytes =
        || head.iter().fold(false, |found, &byte| found | binary::is_odd_control(byte.into()));
    if let Some(requested) = hints.requested.and_then(|encoding| wide(Basis::Named, encoding))
        && has_odd_bytes()
        && sniffed().is_none_or(|sniffed| sniffed == requested.encoding)
    {
        return Some(requested);
    }
    // An agent that named UTF-16 by mistake can correct that by naming another encoding.
    let is_taken_back =
        |known: &Remembered| known.is_named && hints.requested.is_some_and(Encoding::is_legacy);
    let remembered = hints.remembered.filter(|known| known.encoding.unit() == 1 || !is_taken_back(known));
    match (remembered.filter(|known| known.is_same_content), hints.forced) {
        (Some(known), _) if known.is_named => return wide(Basis::Named, known.encoding),
        (_, Some(forced)) => return wide(Basis::Setting, forced),
        (Some(known), None) => return wide(Basis::Evident, known.encoding),
        (None, None) => {}
    }
    if let Some(sniffed) = sniffed() {
        return wide(Basis::Evident, sniffed);
    }
    if let Some(named) = remembered.filter(|known| known.is_named) {
        return wide(Basis::Named, named.encoding).filter(|_| has_odd_bytes());
    }
    let project = hints.project.filter(|_| has_odd_bytes())?;
    wide(Basis::Declared, project.declared_encoding()?)
}

/// Almost any bytes decode as UTF-16, so this looks for ASCII among the characters.
fn reads_as_utf16(head: &[u8], encoding: Encoding) -> bool {
    // This settles most binary files within their first bytes.
    if head.chunks_exact(2).any(|unit| binary::is_odd_control(encoding.value_of(unit))) {
        return false;
    }
    let (text, invalid) = encoding.decode(head);
    let cut_pair = usize::from(head.len() == HEAD);
    if invalid > cut_pair {
        return false;
    }
    let ascii = text.bytes().filter(u8::is_ascii).count();
    let mostly_ascii = ascii * 2 > text.chars().count();
    // Other scripts: the spaces and line breaks are ASCII, and as single bytes the rest is not plain text.
    let nuls = Encoding::Utf8.count(head, 0);
    let separators = text.bytes().filter(|byte| matches!(byte, b' ' | b'\n')).count();
    let without_nuls: Vec<_> = head.iter().copied().filter(|&byte| byte != 0).collect();
    let is_ascii_enough = ascii >= 2 || text.ends_with('\n');
    let other_script = separators > 0 && is_ascii_enough && ascii * 2 > nuls && !is_plain_utf8(&without_nuls);
    ascii >= 2 && mostly_ascii || other_script
}

fn is_plain_utf8(head: &[u8]) -> bool {
    binary::is_utf8(head) && !head.iter().any(|&byte| binary::is_odd_control(byte.into()))
}

/// Whether this is UTF-8 with stray bytes. In a legacy encoding, few words happen to be valid UTF-8.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let (mut clean_runs, mut broken_runs) = (0, 0);
    for run in sample.split(u8::is_ascii).filter(|run| !run.is_empty()) {
        match str::from_utf8(run) {
            // Windows-1252's "ß" before a quotation mark is valid UTF-8, for a letter of N'Ko.
            Ok(_) if run[0] == 0xDF => {}
            Ok(_) => clean_runs += 4,
            // The file was cut off within its last character.
            Err(error)
                if error.error_len().is_none()
                    && run.len() > 1
                    && run.as_ptr_range().end == sample.as_ptr_range().end => {}
            // Legacy text also has many such bytes, but then almost none of its non-ASCII bytes are valid UTF-8.
            Err(_) if run.len() == 1 => broken_runs += 1,
            Err(_) => broken_runs += 4,
        }
    }
    let (text, invalid) = Encoding::Utf8.decode(sample);
    let valid = text.chars().filter(|character| !character.is_ascii()).count() - invalid;
    clean_runs >= broken_runs || valid >= 2 * invalid
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Project for Encoding {
        fn declared_encoding(&self) -> Option<Encoding> {
            Some(*self)
        }
    }

    fn named(label: &str) -> Encoding {
        Encoding::for_label(label).unwrap().0
    }

    fn encoded(label: &str, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        named(label).encode(text, &mut bytes).unwrap();
        bytes
    }

    fn detected(bytes: &[u8], extension: &str) -> &'static str {
        detect(bytes, Hints { extension, ..Hints::default() }).map_or("binary", Encoding::name)
    }

    #[test]
    fn unmarked_text_is_recognised() {
        for (name, text) in [
            ("UTF-8", "plain\n"),
            ("UTF-16LE", "on\r\n"),
            ("UTF-16BE", "name = value\n"),
            ("UTF-16LE", "привет\n"),
            ("UTF-16LE", "今天天气很好，我们去公园散步。\n明天再说。\n"),
            ("UTF-16BE", "Привет, это настройки сервера\n"),
            ("GBK", "# 请在启动之前检查这里的每一项设置。\n"),
            ("gb18030", "# 请在启动之前检查这里的每一项设置 🚀。\n"),
            ("Big5", "# 請在啟動之前檢查這裡的每一項設定。\n"),
            ("Shift_JIS", "# 起動する前に、この項目を確認してください。\n"),
            ("EUC-JP", "# 起動する前に、この項目を確認してください。\n"),
            ("EUC-KR", "# 시작하기 전에 이 항목을 확인하십시오.\n"),
            ("windows-1251", "# Проверьте эти настройки перед запуском.\n"),
            ("windows-1250", "# Zkontrolujte prosím všechna nastavení před spuštěním.\n"),
            ("windows-1252", "„groß“ ist schön\n"),
            ("windows-1252", "café"),
        ] {
            assert_eq!(detected(&encoded(name, text), "txt"), name, "{text}");
        }
    }

    #[test]
    fn a_stray_byte_does_not_change_the_verdict() {
        assert_eq!(detected(b"na\xC3\xAFve \xFF\n", ""), "UTF-8");
        assert_eq!(detected(b"na\xC3\xAFve\na \xFF b\nc \xFE d\n", ""), "UTF-8");
        assert_eq!(detected(b"cut off \xE2\x82", ""), "UTF-8");
        assert_eq!(detected(b"a\0b\n", ""), "UTF-8");
        let log = encoded("gbk", &"服务器已经启动，正在等待连接。\n".repeat(5));
        assert_eq!(detected(&[&log[..7], b"\n", &log].concat(), ""), "GBK");
        assert_eq!(detected(b"abc\n\0def\nx", ""), "UTF-8");
        assert_eq!(detected(b"un caf\xE9 noir\n\0ok\n", ""), "windows-1252");
        assert_eq!(detected(&[&b"before\n"[..], &[0; 100], b"after\n"].concat(), "log"), "UTF-8");
        assert_eq!(detected(b"8=FIX\x019=12\x0135=A\x0134=1\x01\n", ""), "UTF-8");
    }

    #[test]
    fn binary_is_told_by_content_helped_by_the_extension() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let noise: Vec<u8> = (0..400).map(|_| random.u8(..)).collect();
            assert_eq!(detected(&noise, "txt"), "binary");
        }
        assert_eq!(detected(&[0; 4096], "txt"), "binary");
        assert_eq!(detected(b"%PDF-1.7\nall ASCII\n", "txt"), "binary");
        assert_eq!(detected(b"ab\0cd", "bin"), "binary");
        assert_eq!(detected(b"{\"error\": 404}\n", "png"), "UTF-8");
    }

    #[test]
    fn a_legacy_byte_is_found_far_into_a_file() {
        let bytes = [b"x".repeat(3 * CHUNK).as_slice(), b" un caf\xE9 tr\xE8s serr\xE9\n"].concat();
        assert_eq!(detected(&bytes, ""), "windows-1252");
    }

    #[test]
    fn utf8_survives_every_cut_of_the_sample() {
        for padding in 0..4 {
            let bytes = ["x".repeat(CHUNK - 2 + padding), "語".repeat(SAMPLE)].concat();
            assert_eq!(detected(bytes.as_bytes(), ""), "UTF-8");
        }
    }

    #[test]
    fn the_project_is_not_asked_about_ascii_or_utf8() {
        #[derive(Debug)]
        struct Unasked;
        impl Project for Unasked {
            fn declared_encoding(&self) -> Option<Encoding> {
                panic!("the project was asked")
            }
        }
        for text in ["", "plain\n", "déjà vu\n"] {
            let hints = Hints { project: Some(&Unasked), ..Hints::default() };
            assert_eq!(detect(text.as_bytes(), hints), Ok(Encoding::Utf8));
        }
    }

    #[test]
    fn hints_rank_above_a_guess_and_below_evidence() {
        let with = |bytes: &[u8], hints| detect(bytes, hints).unwrap().name();
        let latin1 = Hints { project: Some(&Encoding::Latin1), ..Hints::default() };
        assert_eq!(with(b"ascii", latin1), "UTF-8");
        assert_eq!(with(b"\xCF\xF0\xE8\xE2\xE5\xF2", latin1), "ISO-8859-1");
        assert_eq!(with("déjà".as_bytes(), latin1), "UTF-8");
        let utf16 = Hints { project: Some(&Encoding::UTF16_LE), ..Hints::default() };
        assert_eq!(
            (with(&encoded("utf-16le", "привет"), utf16), with(b"ascii\n", utf16)),
            ("UTF-16LE", "UTF-8")
        );
        let forced = Hints { forced: Some(named("koi8-r")), ..latin1 };
        assert_eq!(with("déjà".as_bytes(), forced), "KOI8-R");
        assert_eq!(with(b"\xEF\xBB\xBFx", forced), "UTF-8");
        let remembered = Some(Remembered { encoding: named("gbk"), is_same_content: true, is_named: false });
        assert_eq!(with(b"ascii", Hints { remembered, ..Hints::default() }), "GBK");
        assert_eq!(with(b"# coding: koi8-r\ns = '\xC4\xC1'\n", Hints::default()), "KOI8-R");
    }
}
