//! A mail message as text: its main headers, its decoded text, and the names of its attachments.

use mail_parser::{Addr, Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::flow::Flow;
use crate::{Content, Error, Note, Result, html};

/// How deep forwarded messages are shown inside each other. A deeper one is only named.
const MAX_DEPTH: usize = 8;

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let message = MessageParser::default().parse(bytes).ok_or_else(|| Error::corrupt("it has no headers"))?;
    let mut flow = Flow::default();
    let result = add_message(&mut flow, &message, 0);
    take_apart(message);
    result.and_then(|()| flow.finish())
}

fn add_message(flow: &mut Flow, message: &Message, depth: usize) -> Result<()> {
    let headers = [
        ("From", addresses(message.from())),
        ("Reply-To", addresses(message.reply_to())),
        ("To", addresses(message.all_to())),
        ("Cc", addresses(message.all_cc())),
        ("Bcc", addresses(message.all_bcc())),
        ("Date", message.header_raw("Date").unwrap_or_default().trim().to_owned()),
        ("Subject", message.subject().unwrap_or_default().to_owned()),
    ];
    for (name, value) in headers.iter().filter(|(_, value)| !value.is_empty()) {
        push_line(flow, &format!("{name}: {value}"))?;
    }
    // Of alternative bodies, this gives the plain one. Some senders leave that one empty.
    let has_plain_text =
        message.text_bodies().any(|part| part.text_contents().is_some_and(|text| !text.trim().is_empty()));
    let bodies = if has_plain_text { &message.text_body } else { &message.html_body };
    for part in bodies.iter().filter_map(|id| message.part(*id)) {
        match &part.body {
            PartType::Text(text) => {
                push_line(flow, "")?;
                text.trim_end().lines().try_for_each(|line| push_line(flow, line))?;
            }
            PartType::Html(page) => {
                push_line(flow, "")?;
                html::add(flow, page)?;
            }
            _ => {}
        }
    }
    for part in message.attachments() {
        match part.message() {
            Some(inner) if depth < MAX_DEPTH => {
                push_line(flow, "[attached message]")?;
                add_message(flow, inner, depth + 1)?;
                push_line(flow, "[end of attached message]")?;
            }
            _ => push_line(flow, &format!("[attachment: {}]", attachment_name(part)))?,
        }
    }
    if is_encrypted(message) {
        flow.content().note(Note::Other("The message's text is encrypted, and cannot be shown.".to_owned()));
    } else if message.parts.iter().any(|part| part.is_encoding_problem) {
        flow.content().note(Note::Other("A part of the message is cut short or badly encoded.".to_owned()));
    }
    Ok(())
}

fn push_line(flow: &mut Flow, line: &str) -> Result<()> {
    flow.content().push_line(&line.replace('\0', ""))
}

fn addresses<'a>(headers: impl IntoIterator<Item = &'a Address<'a>>) -> String {
    let show = |person: &Addr| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    headers.into_iter().flat_map(Address::iter).map(show).collect::<Vec<_>>().join(", ")
}

/// Its file name, or else its type.
fn attachment_name(part: &MessagePart) -> String {
    match (part.attachment_name(), part.content_type()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(kind)) => format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()),
        (None, None) => "no name".to_owned(),
    }
}

fn is_encrypted(message: &Message) -> bool {
    message.parts.first().and_then(MessagePart::content_type).is_some_and(|kind| {
        kind.subtype() == Some("encrypted") || kind.attribute("smime-type") == Some("enveloped-data")
    })
}

/// Drops a message without recursion. Messages can lie inside each other deeply enough to overflow the stack.
fn take_apart(message: Message) {
    let mut parts = message.parts;
    while let Some(part) = parts.pop() {
        if let PartType::Message(inner) = part.body {
            parts.extend(inner.parts);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_and_html_are_decoded_and_attachments_are_named() {
        let mail = "From: =?iso-8859-1?q?J=F6rg?= <j@example.com>\nTo: a@example.com,\n b@example.com\n\
                    Subject: =?utf-8?b?R3LDvMOfZQ==?=\nContent-Type: multipart/mixed; boundary=b\n\n\
                    --b\nContent-Type: text/html; charset=windows-1252\nContent-Transfer-Encoding: quoted-printable\n\n\
                    <div>5 =80</div><div>to=\nday</div>\n\
                    --b\nContent-Type: application/pdf\nContent-Disposition: attachment; filename*=utf-8''%C3%A4.pdf\n\nx\n\
                    --b\nContent-Type: message/rfc822\n\nSubject: older\n\nHello\n--b--\n";
        let expected = "From: Jörg <j@example.com>\nTo: a@example.com, b@example.com\nSubject: Grüße\n\n5 €\ntoday\n\
                        [attachment: ä.pdf]\n[attached message]\nSubject: older\n\nHello\n[end of attached message]\n";
        for mail in [mail.to_owned(), format!("\u{FEFF}{}", mail.replace('\n', "\r\n"))] {
            assert_eq!(read(mail.as_bytes()).unwrap().text, expected);
        }
    }

    #[test]
    fn endlessly_forwarded_mail_is_read() {
        let mail = "Content-Type: message/rfc822\n\n".repeat(20_000) + "Subject: x\n\nHello\n";
        assert!(read(mail.as_bytes()).unwrap().text.contains("[attachment: message/rfc822]"));
    }
}
