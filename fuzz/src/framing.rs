//! Messages from an MCP client and from a language server. The input is what either sends.

use std::io::BufReader;

use rmcp::model::JsonRpcMessage;
use serde_json::Value;
use surefile_check::wire as lsp;
use surefile_mcp::framing as mcp;

/// Whether a message of either kind was read.
pub fn check(input: &[u8]) -> bool {
    // A limit that some lines are over.
    every_request_can_be_answered(input, 64);
    every_request_can_be_answered(input, mcp::LONGEST_MESSAGE) | a_servers_messages_survive(input)
}

fn every_request_can_be_answered(input: &[u8], longest: u64) -> bool {
    let mut each_alone = Vec::new();
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        let ids = ids_of(line, line.len() + 1, longest);
        assert!(ids.len() <= 1);
        let sent: Value = serde_json::from_slice(line).unwrap_or_default();
        for message in sent.as_array().map_or(std::slice::from_ref(&sent), Vec::as_slice) {
            let id = &message["id"];
            if message["method"].is_string() && (id.is_string() || id.is_number()) {
                // 1.0 is answered as 1, which is the same number.
                let is_same =
                    |answered: &Value| answered == id || id.is_number() && answered.as_f64() == id.as_f64();
                assert!(ids.concat().iter().any(is_same), "{id} is not among {ids:?}");
            }
        }
        each_alone.extend(ids);
    }
    assert_eq!(ids_of(input, 1 + input.len() % 9, longest), each_alone, "one line has spoilt another");
    each_alone.concat().iter().any(|id| !id.is_null())
}

/// For each frame, the ids that will be answered.
fn ids_of(input: &[u8], buffer: usize, longest: u64) -> Vec<Vec<Value>> {
    let mut input = BufReader::with_capacity(buffer, input);
    let frames = std::iter::from_fn(|| mcp::read_frame(&mut input, longest).unwrap());
    let id = |item: Result<_, mcp::Rejection>| match item {
        Ok(JsonRpcMessage::Request(request)) => Some(serde_json::to_value(request.id).unwrap()),
        Ok(_) => None,
        Err(rejection) => Some(rejection.id),
    };
    frames.map(|frame| frame.items.into_iter().filter_map(id).collect()).collect()
}

fn a_servers_messages_survive(input: &[u8]) -> bool {
    let read_all = |input: &[u8], buffer| {
        let mut input = BufReader::with_capacity(buffer, input);
        Vec::from_iter(std::iter::from_fn(|| lsp::read(&mut input).ok()))
    };
    let messages = read_all(input, input.len() + 1);
    assert_eq!(read_all(input, 1 + input.len() % 9), messages);
    for path in messages.iter().filter_map(|message| lsp::path(&message["uri"])) {
        // Parsing a URI resolves `..` and reads `c|` as a drive. An escaped slash or bar can hide either the first time.
        let is_normal = !path.to_string_lossy().contains("..") && !path.to_string_lossy().contains('|');
        assert!(!is_normal || lsp::path(&lsp::uri(&path).into()) == Some(path));
    }
    let framed = Vec::from_iter(messages.iter().cloned().flat_map(lsp::frame));
    assert_eq!(read_all(&framed, 7).len(), messages.len());
    !messages.is_empty()
}
