//! A reply as a tool's result.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};
use surefile::{Content, Reading, Reply, ToolDefinition};
use url::Url;

use crate::caller::Caller;
use crate::hosts::Pictures;

/// Ends a reply that would have had pictures, in a host that loses them.
pub(crate) const NO_PICTURES: &str = "[Pictures and other media are left out: this host cannot show them.]";
/// What `structuredContent` has besides the text.
pub(crate) const STRUCTURED_WRAPPER: &str = r#"{"content":""}"#;

/// `has_pictures` says whether the call was made with pictures on.
pub(crate) fn result_of(
    tool: &ToolDefinition,
    reply: &Reply,
    caller: &Caller,
    has_pictures: bool,
) -> CallToolResult {
    let text = ContentBlock::text(reply.text());
    let is_media_tool = tool.returns_media();
    let loses_media = !has_pictures && caller.host.is_some_and(|host| host.pictures == Pictures::Lost);
    let content = match reply {
        // Its text still begins with `error[`, and the model must be able to read it.
        Reply::Refusal(_) if caller.would_hide_error(reply.text()) => vec![text],
        Reply::Refusal(_) => return CallToolResult::error(vec![text]),
        Reply::Reading(reading) if loses_media && is_media(reading) => {
            vec![ContentBlock::text(format!("{}\n{NO_PICTURES}", reply.text()))]
        }
        // As in the official server, the media come first, and alone if the text adds nothing.
        Reply::Reading(reading) if is_media_tool => {
            media(reading, caller).chain(says_more(reading).then_some(text)).collect()
        }
        Reply::Reading(reading) => [text].into_iter().chain(media(reading, caller)).collect(),
        _ => vec![text],
    };
    let mut result = CallToolResult::success(content);
    if caller.gets_structured(tool) {
        let content: Value = if is_media_tool {
            result.content.iter().map(without_bytes).collect()
        } else {
            reply.text().into()
        };
        result.structured_content = Some(json!({"content": content}));
    }
    result
}

/// A block for `structuredContent`. Some hosts give that to the model as text, where base64 would only fill its context.
fn without_bytes(block: &ContentBlock) -> Value {
    let mut block = json!(block);
    for (object, key) in [("", "data"), ("/resource", "blob")] {
        if let Some(Value::Object(fields)) = block.pointer_mut(object) {
            fields.remove(key);
        }
    }
    block
}

/// A notebook is not listed, since it marks each picture that it leaves out.
fn is_media(reading: &Reading) -> bool {
    matches!(reading.content(), Content::Image(_) | Content::Pages(_) | Content::Blob(_))
}

fn media(reading: &Reading, caller: &Caller) -> impl Iterator<Item = ContentBlock> {
    let pictures = reading.pictures().iter();
    let blob = if let Content::Blob(blob) = reading.content() { Some(blob) } else { None };
    pictures
        .map(|picture| ContentBlock::image(BASE64_STANDARD.encode(&picture.data), &picture.media_type))
        .chain(blob.map(|blob| {
            let data = BASE64_STANDARD.encode(&blob.data);
            if caller.takes_audio && blob.media_type.starts_with("audio/") {
                ContentBlock::audio(data, &blob.media_type)
            } else {
                let uri = Url::from_file_path(reading.path()).map(String::from).unwrap_or_default();
                ContentBlock::resource(ResourceContents::blob(data, uri).with_mime_type(&blob.media_type))
            }
        }))
}

/// Whether the text adds anything to the media.
fn says_more(reading: &Reading) -> bool {
    !reading.warnings().is_empty()
        || match (reading.content(), reading.pictures()) {
            (Content::Image(image), [shown]) => {
                image.is_animated || (image.width, image.height) != (shown.width, shown.height)
            }
            (content, _) => !matches!(content, Content::Blob(_)),
        }
}
