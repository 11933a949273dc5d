//! Turns lines of input into messages, or into error responses if they are malformed.

use std::fmt;
use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage, RequestId};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use surefile::host::{JsonError, parse_json};

/// The most bytes in a line of input.
pub const LONGEST_MESSAGE: u64 = 128 << 20;
const TOOL_CALL: &str = "tools/call";

/// One line of input.
#[derive(Debug)]
pub struct Frame {
    /// Each message, or the error response for it.
    pub items: Vec<Result<ClientJsonRpcMessage, Rejection>>,
    /// Whether the items came as an array, and must be answered as one.
    pub(crate) is_batch: bool,
}

/// A message that cannot be passed on.
#[derive(Debug)]
pub struct Rejection {
    /// Null if it could not be read.
    pub id: Value,
    pub(crate) answer: Answer,
}

#[derive(Debug)]
pub(crate) enum Answer {
    /// An error of the protocol.
    Error(ErrorCode, String),
    /// A tool's refusal, which reaches the model.
    Refusal(String),
}

/// The arguments of a tool call. They travel beside the request, because `rmcp` would copy them several times
/// and refuse shapes that the library forgives.
#[derive(Clone, Debug)]
pub(crate) struct ToolArguments(pub(crate) Value);

/// Reads the next line that is not blank, in no more memory than `longest` bytes. `None` at the end of input.
pub fn read_frame(input: &mut impl BufRead, longest: u64) -> io::Result<Option<Frame>> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(longest + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() as u64 > longest && !line.ends_with(b"\n") {
            let mut rest = RestOfLine { input, is_done: false };
            let frame = reject(io::BufReader::new(line.as_slice().chain(&mut rest)), &Fault::TooLong);
            io::copy(&mut rest, &mut io::sink())?;
            return Ok(Some(frame));
        }
        let json = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line).trim_ascii();
        if !json.is_empty() {
            return Ok(Some(parse_line(json)));
        }
    }
}

enum Fault {
    TooLong,
    Json(JsonError),
    NotAMessage,
}

fn parse_line(json: &[u8]) -> Frame {
    match json.starts_with(b"[").then(|| serde_json::from_slice::<Vec<&RawValue>>(json)) {
        Some(Ok(parts)) if !parts.is_empty() => Frame {
            items: parts.into_iter().flat_map(|part| parse_one(part.get().as_bytes()).items).collect(),
            is_batch: true,
        },
        _ => parse_one(json),
    }
}

fn parse_one(json: &[u8]) -> Frame {
    let fault = match parse_json(json).map(into_message) {
        Ok(Some(message)) => return Frame { items: vec![Ok(message)], is_batch: false },
        Ok(None) => Fault::NotAMessage,
        Err(error) => Fault::Json(error),
    };
    reject(json, &fault)
}

fn into_message(mut value: Value) -> Option<ClientJsonRpcMessage> {
    let is_call = value.get("method").is_some_and(|method| method == TOOL_CALL);
    let params = value.get_mut("params").and_then(Value::as_object_mut).filter(|_| is_call);
    let arguments = params.and_then(|params| params.remove("arguments"));
    // Left to itself, `rmcp` tries each kind of message and request in turn, which takes longer than a small read.
    let as_call = || {
        let is_plain_call = is_call && value["jsonrpc"] == "2.0" && value.as_object()?.len() == 4;
        let id = RequestId::deserialize(value.get("id").filter(|_| is_plain_call)?).ok()?;
        Some(JsonRpcMessage::request(
            ClientRequest::CallToolRequest(Deserialize::deserialize(&value).ok()?),
            id,
        ))
    };
    let mut message = as_call().or_else(|| serde_json::from_value(value).ok())?;
    if let JsonRpcMessage::Request(request) = &mut message
        && let ClientRequest::CallToolRequest(call) = &mut request.request
    {
        call.extensions.insert(ToolArguments(arguments.unwrap_or_default()));
    }
    Some(message)
}

fn reject(json: impl Read, fault: &Fault) -> Frame {
    let mut found = Envelopes::default();
    let is_whole = Scan(&mut found).deserialize(&mut serde_json::Deserializer::from_reader(json)).is_ok();
    let is_batch = found.is_batch && is_whole && !found.all.is_empty();
    if !is_batch && (found.is_batch || found.all.is_empty()) {
        found.all = vec![Envelope::default()];
    }
    let item = |Envelope { id, method, is_response }| {
        // The code that awaits this response must be told that it came.
        if is_response {
            let error = ErrorData::invalid_request("its answer could not be understood", None);
            return Some(Ok(ClientJsonRpcMessage::error(error, Some(serde_json::from_value(id?).ok()?))));
        }
        // A notification gets no answer, if it is certain to be one.
        if is_whole && method.is_some() && id.is_none() {
            return None;
        }
        let id = id.filter(|id| id.is_string() || id.is_number());
        let is_call = id.is_some() && method.is_some_and(|method| method == TOOL_CALL);
        Some(Err(Rejection { id: id.unwrap_or_default(), answer: fault.answer(is_call) }))
    };
    Frame { items: found.all.into_iter().filter_map(item).collect(), is_batch }
}

impl Fault {
    fn answer(&self, is_call: bool) -> Answer {
        let text = match self {
            Self::TooLong => {
                "error[too_large]: the message is over the limit of 128 MiB. Send the content in several calls."
            }
            Self::Json(JsonError::TooDeep) => {
                "error[too_large]: the JSON reaches the limit of 128 levels. Send plain arguments."
            }
            Self::Json(JsonError::NotUnicode) => {
                "error[bad_arguments]: a string is not valid Unicode, as with half of a surrogate pair; nothing was written. \
                 Send whole characters."
            }
            Self::Json(JsonError::Invalid(cause)) => {
                return Answer::Error(ErrorCode::PARSE_ERROR, format!("not JSON: {cause}"));
            }
            Self::NotAMessage => {
                return Answer::Error(ErrorCode::INVALID_REQUEST, "not a JSON-RPC 2.0 request of MCP".into());
            }
        };
        if is_call {
            Answer::Refusal(text.into())
        } else {
            Answer::Error(ErrorCode::INVALID_REQUEST, text.into())
        }
    }
}

/// What a response needs, collected while the rest of a message is skipped. Some clients send the id last.
#[derive(Default)]
struct Envelopes {
    all: Vec<Envelope>,
    is_batch: bool,
}

#[derive(Default)]
struct Envelope {
    id: Option<Value>,
    method: Option<Value>,
    is_response: bool,
}

struct Scan<'a>(&'a mut Envelopes);

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a message or a batch")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let index = self.0.all.len();
        self.0.all.push(Envelope::default());
        let envelope = &mut self.0.all[index];
        while let Some(key) = map.next_key::<String>()? {
            envelope.is_response |= key == "result" || key == "error";
            match key.as_str() {
                "id" => envelope.id = Some(map.next_value()?),
                "method" => envelope.method = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        envelope.is_response &= envelope.method.is_none();
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.is_batch = true;
        while items.next_element_seed(Scan(self.0))?.is_some() {}
        Ok(())
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    is_done: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_done {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let end = memchr::memchr(b'\n', available);
        let len = end.map_or(available.len(), |at| at + 1);
        buffer[..len].copy_from_slice(&available[..len]);
        self.is_done = end.is_some();
        self.input.consume(len);
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item of each line, as "id: answer", or "ok".
    fn outcomes(input: &[u8], longest: u64) -> Vec<String> {
        let mut input = io::BufReader::with_capacity(7, input);
        let frames = std::iter::from_fn(|| read_frame(&mut input, longest).unwrap());
        let describe = |item: Result<_, Rejection>| match item {
            Ok(_) => "ok".to_owned(),
            Err(Rejection { id, answer: Answer::Error(code, _) }) => format!("{id}: {}", code.0),
            Err(Rejection { id, answer: Answer::Refusal(text) }) => {
                format!("{id}: {}", text.split(':').next().unwrap())
            }
        };
        frames.flat_map(|frame| frame.items).map(describe).collect()
    }

    fn call(arguments: &str) -> String {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"x","arguments":{arguments}}},"id":7}}"#
        )
    }

    #[test]
    fn whatever_is_wrong_the_sender_is_told() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        for (line, outcome) in [
            (call("null"), "ok"),
            (format!("\u{FEFF}{}\r", call("{}")), "ok"),
            (call(r#"{"a":"\ud83d"}"#), "7: error[bad_arguments]"),
            (call(&deep), "7: error[too_large]"),
            (deep, "null: -32600"),
            (call(r#"{"a":"[[\"","b":1e999}"#), "7: -32700"),
            ("{not json".into(), "null: -32700"),
            (r#"{"id":3,"method":"ping""#.into(), "3: -32700"),
            (r#"{"id":3}"#.into(), "3: -32600"),
            (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.into(), "null: -32600"),
            ("[]".into(), "null: -32600"),
            ("5".into(), "null: -32600"),
        ] {
            assert_eq!(
                outcomes(format!("\n{line}\n").as_bytes(), LONGEST_MESSAGE),
                [outcome],
                "{:.80}",
                line
            );
        }
        let invalid_utf8: Vec<u8> =
            call(r#""?""#).bytes().map(|byte| if byte == b'?' { 0xFF } else { byte }).collect();
        assert_eq!(outcomes(&invalid_utf8, LONGEST_MESSAGE), ["7: error[bad_arguments]"]);
    }

    #[test]
    fn an_oversized_call_is_answered_by_its_id_and_the_next_is_read() {
        let (big, small) = (call(&format!("\"{}\"", "x".repeat(500))), call("{}"));
        let input = format!("{big}\n{small}\n{}\n{small}\n", "x".repeat(500));
        assert_eq!(
            outcomes(input.as_bytes(), small.len() as u64),
            ["7: error[too_large]", "ok", "null: -32600", "ok"]
        );
    }

    #[test]
    fn one_bad_item_does_not_spoil_its_batch() {
        let batch = format!("[{},1,{}]", call("{}"), call(r#""\ud83d""#));
        assert_eq!(
            outcomes(batch.as_bytes(), LONGEST_MESSAGE),
            ["ok", "null: -32600", "7: error[bad_arguments]"]
        );
    }

    #[test]
    fn a_bad_response_is_passed_on_as_an_error() {
        let line = br#"{"jsonrpc":"2.0","id":4,"result":{"content":{"reason":"\ud83d"}}}"#;
        let [Ok(JsonRpcMessage::Error(error))] = &parse_line(line).items[..] else { panic!() };
        assert_eq!(serde_json::json!(error.id), 4);
    }

    #[test]
    fn a_bad_notification_gets_no_answer() {
        assert!(
            outcomes(br#"{"jsonrpc":"2.0","method":"note","params":"\ud83d"}"#, LONGEST_MESSAGE).is_empty()
        );
    }
}
