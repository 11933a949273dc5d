//! Telling binary files from text, by their first bytes.

/// Signatures that no text file has. Each comes with its offset and a description of the file.
const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"%PDF-1.", "a PDF"),
    (0, b"%PDF-2.", "a PDF"),
    (0, b"\x89PNG\r\n\x1A\n", "a PNG image"),
    (0, b"\xFF\xD8\xFF", "a JPEG image"),
    (0, b"II*\0", "a TIFF image"),
    (0, b"MM\0*", "a TIFF image"),
    (0, b".snd\0", "a sound file"),
    (0, b"\x7FELF", "a program"),
    (0, b"\0asm", "a WebAssembly module"),
    (0, b"PK\x03\x04", "a ZIP archive"),
    (0, b"\x1F\x8B\x08", "a gzip archive"),
    (0, b"\xFD7zXZ\0", "an xz archive"),
    (0, b"\x28\xB5\x2F\xFD", "a Zstandard archive"),
    (0, b"SQLite format 3\0", "an SQLite database"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
];

const BINARY_EXTENSIONS: &str = "7z a avi avif bin bmp bz2 class db der dll dmg doc docx dylib eot exe flac gif gz heic \
    ico iso jar jpeg jpg mkv mo mov mp3 mp4 npy npz o ogg otf parquet pdf pickle pkl png ppt pptx psd pyc rar rlib so \
    sqlite tar tgz tif tiff ttf wasm wav webm webp whl woff woff2 xls xlsx xz zip zst";

const TEXT_EXTENSIONS: &str = "c cfg conf cpp css csv go h html ini java js json jsonl log md out py rb rs sh sql toml \
    ts tsv txt xml yaml yml";

const LOG_EXTENSIONS: &str = "csv err jsonl log ndjson out txt";
/// A file of only NULs is taken for a truncated log only if its head is at least this long.
const MIN_HOLE_LEN: usize = 8192;
/// Fewer NULs in a row are more likely the padding of binary data.
const MIN_GAP_LEN: usize = 64;
/// How many bytes of the text between gaps are examined.
const SAMPLE_LEN: usize = 8192;

/// A description of the file, such as "a PNG image", if its first bytes are a known signature.
pub(crate) fn by_signature(head: &[u8]) -> Option<&'static str> {
    let stands_at = |at: usize, signature| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|(at, signature, _)| stands_at(*at, signature)).map(|(.., name)| *name)
}

/// Whether the bytes, which are not UTF-16 or UTF-32, have more control characters than text would.
///
/// A few prove nothing: logs contain stray NULs, and some formats separate their fields with a control character.
pub(crate) fn looks_binary(head: &[u8], extension: &str) -> bool {
    let listed = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    let utf8 = is_utf8(head);
    // Without an early exit, the compiler vectorizes this loop. It runs for every file in a search.
    let has_controls = head.iter().fold(false, |found, &byte| found | is_odd_byte(byte));
    if (has_controls || !utf8) && listed(BINARY_EXTENSIONS) {
        return true;
    }
    if !has_controls || is_log_after_hole(head, extension) {
        return false;
    }
    let (mut controls, mut kinds) = (0, 0_u32);
    for &byte in head.iter().filter(|&&byte| is_odd_byte(byte)) {
        controls += 1;
        kinds |= 1 << byte;
    }
    if controls == head.len() {
        return true;
    }
    let percent_allowed = match (utf8, kinds.count_ones()) {
        // A crash or a rotation leaves a block of NULs in a log.
        (true, 1) if listed(TEXT_EXTENSIONS) => 95,
        (true, ..4) => 30,
        (false, 1) if listed(TEXT_EXTENSIONS) => 30,
        _ => 1,
    };
    let few = if utf8 { 2 } else { 1 };
    controls > few && controls * 100 > head.len() * percent_allowed
}

/// A log that is truncated while its writer goes on begins with a hole of NULs, which may be longer than the head.
fn is_log_after_hole(head: &[u8], extension: &str) -> bool {
    let text = &head[head.iter().take_while(|&&byte| byte == 0).count()..];
    let is_clean = is_utf8(text) && !text.iter().any(|&byte| is_odd_byte(byte));
    is_clean && (text.contains(&b'\n') || is_log(extension) && head.len() >= MIN_HOLE_LEN)
}

/// Whether the bytes are text apart from long runs of NULs, which a crash or a rotation can leave anywhere in a log.
/// Unlike [`looks_binary`], it examines all of `start`.
pub(crate) fn is_text_with_gaps(start: &[u8], extension: &str) -> bool {
    if BINARY_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension)) {
        return false;
    }
    let (mut text, mut rest) = (Vec::new(), start);
    while let Some(&byte) = rest.first().filter(|_| text.len() < SAMPLE_LEN) {
        let nuls = rest.iter().take_while(|&&byte| byte == 0).count();
        if nuls >= MIN_GAP_LEN {
            rest = &rest[nuls..];
        } else if is_odd_byte(byte) {
            return false;
        } else {
            text.push(byte);
            rest = &rest[1..];
        }
    }
    if is_log(extension) { !text.is_empty() } else { text.contains(&b'\n') && is_utf8(&text) }
}

/// A rotated log ends in a number or a date.
fn is_log(extension: &str) -> bool {
    !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        || LOG_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

/// A control character other than those that terminals and printers use.
pub(crate) fn is_odd_control(value: u32) -> bool {
    u8::try_from(value).is_ok_and(is_odd_byte)
}

fn is_odd_byte(byte: u8) -> bool {
    (byte <= 0x06) | (0x0E..=0x19).contains(&byte) | (0x1C..=0x1F).contains(&byte)
}

/// Whether the bytes are UTF-8, allowing for a last character that was cut short.
pub(crate) fn is_utf8(head: &[u8]) -> bool {
    let rest = &head[encoding_rs::Encoding::utf8_valid_up_to(head)..];
    str::from_utf8(rest).map_or_else(|error| error.error_len().is_none(), |_| true)
}
