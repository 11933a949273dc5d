//! Telling a document's kind by its content.

use std::io::{Read, Seek};

use serde::{Deserialize, Serialize};

use crate::package::{Package, open_zip};
use crate::xml::{Ns, Reader};
use crate::{Error, Result};

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// How many of a file's first bytes [`identify`] searches for the headers of a mail message.
const HEAD_BYTES: u64 = 8192;

/// A kind of document. Templates and variants with macros count as their plain kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is named by its usual extension")]
pub enum Kind {
    Docx,
    Xlsx,
    Xls,
    Pptx,
    Odt,
    Ods,
    Odp,
    Epub,
    Rtf,
    Eml,
}

impl Kind {
    /// What people call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Docx => "Word document",
            Self::Xlsx => "Excel workbook",
            Self::Xls => "Excel 97-2003 workbook",
            Self::Pptx => "PowerPoint presentation",
            Self::Odt => "OpenDocument text",
            Self::Ods => "OpenDocument spreadsheet",
            Self::Odp => "OpenDocument presentation",
            Self::Epub => "EPUB book",
            Self::Rtf => "RTF document",
            Self::Eml => "mail message",
        }
    }
}

/// Whether a file that begins with `head` is worth passing to [`identify`]. For source code this costs a few
/// comparisons. Mail is found best with 8 KiB of `head`.
pub fn may_be_document(head: &[u8], file_name: &str) -> bool {
    head.starts_with(ZIP) || head.starts_with(COMPOUND_FILE) || text_kind(head, file_name).is_some()
}

/// Tells a document's kind by its content, reading only what that takes. `None` means that it is no document, and so
/// a ZIP file is a plain archive. The name only settles whether a text that begins with a few headers is mail.
pub fn identify(mut file: impl Read + Seek, file_name: &str) -> Result<Option<Kind>> {
    let mut head = Vec::new();
    file.rewind()?;
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    file.rewind()?;
    if head.starts_with(ZIP) {
        package_kind(&mut Package::from_archive(open_zip(file)?))
    } else if head.starts_with(COMPOUND_FILE) {
        compound_file_kind(file)
    } else {
        Ok(text_kind(&head, file_name))
    }
}

fn package_kind(package: &mut Package<impl Read + Seek>) -> Result<Option<Kind>> {
    if package.size("mimetype").is_some_and(|size| size < 200) {
        let media_type = package.bytes("mimetype")?;
        let media_type = media_type.trim_ascii();
        let open_document = media_type.strip_prefix(b"application/vnd.oasis.opendocument.");
        match open_document.and_then(|name| name.split(|&byte| byte == b'-').next()) {
            Some(b"text") => return Ok(Some(Kind::Odt)),
            Some(b"spreadsheet") => return Ok(Some(Kind::Ods)),
            Some(b"presentation") => return Ok(Some(Kind::Odp)),
            _ if media_type == b"application/epub+zip" => return Ok(Some(Kind::Epub)),
            _ => {}
        }
    }
    if !package.contains("[Content_Types].xml") {
        return Ok(None);
    }
    // Other packages, such as NuGet's, have content types too, but no main part.
    let Some(main) = package.related("", "officeDocument")? else {
        return Ok(None);
    };
    if main.ends_with(".bin") {
        return Err(Error::Unsupported("Excel binary workbook".to_owned()));
    }
    // The root's start tag is enough, and the part may be very large.
    let start = package.xml_prefix(&main, 64 << 10)?;
    Ok(match Reader::new(&start).root()?.ns {
        Ns::Word => Some(Kind::Docx),
        Ns::Sheet => Some(Kind::Xlsx),
        Ns::Slides => Some(Kind::Pptx),
        _ => None,
    })
}

/// Office 97-2003 uses this container, and so does a later Office file that has a password.
fn compound_file_kind(file: impl Read + Seek) -> Result<Option<Kind>> {
    let container = cfb::CompoundFile::open(file)?;
    if container.is_stream("EncryptedPackage") {
        Err(Error::Encrypted)
    } else if container.is_stream("Workbook") || container.is_stream("Book") {
        Ok(Some(Kind::Xls))
    } else if container.is_stream("WordDocument") {
        Err(Error::Unsupported("Word 97-2003 document".to_owned()))
    } else if container.is_stream("PowerPoint Document") {
        Err(Error::Unsupported("PowerPoint 97-2003 presentation".to_owned()))
    } else {
        Ok(None)
    }
}

fn text_kind(head: &[u8], file_name: &str) -> Option<Kind> {
    let head = head.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(head);
    if head.trim_ascii_start().starts_with(b"{\\rtf") {
        Some(Kind::Rtf)
    } else if is_mail(head, file_name) {
        Some(Kind::Eml)
    } else {
        None
    }
}

/// Memos, patches, HTTP traces and YAML can all begin with lines like `Subject: x`, and must stay plain text. So
/// unless the file is named as mail, it needs both a sender and a header that only mail programs write.
fn is_mail(head: &[u8], file_name: &str) -> bool {
    let extension = file_name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_named_mail = extension.eq_ignore_ascii_case("eml");
    let mut has_sender = false;
    let mut has_mail_header = false;
    let mut has_transport_header = false;
    // The last line may be cut short, so it counts only if it has its line ending.
    let lines = head.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    for (index, line) in lines.enumerate() {
        if line == b"\n" || line == b"\r\n" {
            break;
        }
        let is_continuation = index > 0 && matches!(line[0], b' ' | b'\t');
        let is_mailbox_separator = index == 0 && is_named_mail && line.starts_with(b"From ");
        if is_continuation || is_mailbox_separator {
            continue;
        }
        let name_length = line.iter().take_while(|&&byte| byte.is_ascii_graphic() && byte != b':').count();
        let (name, value) = line.split_at(name_length);
        if name.is_empty() || !value.starts_with(b":") {
            return false;
        }
        let is_any = |names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()));
        if !is_named_mail && is_any(&["subject"]) && memchr::memmem::find(value, b"PATCH").is_some() {
            return false;
        }
        has_sender |= is_any(&["from", "received"]);
        has_mail_header |= is_any(&["from", "to", "subject", "date", "content-type"]);
        has_transport_header |= is_any(&["mime-version", "message-id", "return-path", "delivered-to"]);
    }
    if is_named_mail {
        has_sender || has_mail_header || has_transport_header
    } else {
        // A person who opens a template or a patch wants its source.
        let is_source = ["txt", "md", "patch", "diff", "tmpl", "tpl", "j2", "erb", "in", "yml", "yaml"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known));
        has_sender && has_transport_header && !is_source
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_mail_is_mail() {
        let mail = "From: a@example.com\r\nSubject: hi,\r\n again\r\nMIME-Version: 1.0\r\n\r\nHello\r\n";
        let memo = "From: Ann\nTo: Bob\nSubject: lunch\n\nNoon?\n";
        let patch = "From: a@example.com\nMessage-ID: <1@x>\nSubject: [PATCH] Fix\n\n---\n";
        for (text, name, expected) in [
            (mail, "1718.M2P3.host", true),
            (mail, "welcome.tmpl", false),
            (memo, "memo", false),
            (memo, "memo.EML", true),
            (patch, "0001", false),
            ("Dear Bob,\nSubject: lunch\n", "a.eml", false),
            ("", "a.eml", false),
        ] {
            assert_eq!(may_be_document(text.as_bytes(), name), expected, "{name}: {text}");
        }
    }
}
