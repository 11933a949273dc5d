//! The command on Windows, as a host starts it.

#![cfg(windows)]
#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// Starts a server whose client names `root_uri` as its root, and returns the result of one `read`.
fn read_with_root(state: &Path, root_uri: &str, file_path: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_surefile"));
    command.arg("serve").env("SUREFILE_STATE_DIR", state).env("APPDATA", state);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        input.write_all(format!("{message}\r\n").as_bytes()).unwrap();
    };
    let client = json!({"name": "test", "version": "1"});
    let params =
        json!({"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}, "clientInfo": client});
    send(json!({"id": "start", "method": "initialize", "params": params}));
    let mut result = Value::Null;
    for line in BufReader::new(server.stdout.take().unwrap()).lines() {
        let mut message: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if message["method"] == "roots/list" {
            send(json!({"id": message["id"], "result": {"roots": [{"uri": root_uri}]}}));
        } else if message["id"] == "start" {
            send(json!({"method": "notifications/initialized"}));
            let params = json!({"name": "read", "arguments": {"file_path": file_path}});
            send(json!({"id": "read", "method": "tools/call", "params": params}));
        } else if message["id"] == "read" {
            result = message["result"].take();
            break;
        }
    }
    drop(input);
    server.wait().unwrap();
    result
}

#[test]
fn a_root_may_be_any_form_of_file_uri() {
    let dir = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(dir.path()).unwrap().join("my café");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("a.txt"), "one\r\n").unwrap();
    let root = root.to_str().unwrap();
    let drive = root[..1].to_lowercase();
    let below = root[2..].replace('\\', "/").replace(' ', "%20").replace('é', "%C3%A9");
    let uris = [
        format!("file:///{drive}%3A{below}"),
        format!("file:///{}:{below}/", drive.to_uppercase()),
        format!("file://{drive}:{below}"),
        format!("file://localhost/{drive}:{below}"),
        format!("file://{root}"),
        root.into(),
    ];
    for uri in uris {
        let result = read_with_root(&dir.path().join("state"), &uri, "a.txt");
        assert!(
            result["content"][0]["text"].as_str().is_some_and(|text| text.starts_with("1\tone")),
            "{uri}: {result}"
        );
    }
}

#[test]
fn a_picture_is_decoded_in_a_confined_child_process() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().join("app");
    fs::create_dir(&root).unwrap();
    // A GIF of one white pixel.
    let gif = b"GIF89a\x01\0\x01\0\x80\0\0\xFF\xFF\xFF\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
    fs::write(root.join("a.gif"), gif).unwrap();
    let result = read_with_root(&dir.path().join("state"), root.to_str().unwrap(), "a.gif");
    assert_eq!(result["content"][1]["type"], "image", "{result}");
}
