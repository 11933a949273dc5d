//! The tools: what each takes, how it describes itself, and the way from a name and JSON to a call.

mod arguments;
mod dialects;
mod edit;
mod glob;
mod grep;
mod insert;
mod listing;
mod notebook_edit;
mod patch;
mod read;
mod rearrange;
mod report;
pub(crate) mod request;
mod sets;
pub(crate) mod undo;
mod write;

#[cfg(all(test, unix))]
pub(crate) use arguments::Kind;
pub(crate) use arguments::Parameter;
use arguments::{AGENT, Arguments};
pub(crate) use read::Reader;
use serde_json::{Value, json};
pub(crate) use sets::Served;
#[cfg(all(test, unix))]
pub(crate) use sets::every_tool;

use crate::api::call::Call;
use crate::base::dialect::Dialect;
use crate::base::refusal::Refusal;
use crate::config::settings::Settings;
use crate::reply::Reply;

const PATH: &str = "Absolute, or relative to the first root.";

/// A tool, as a model and its host need to know it.
#[derive(Clone, Debug)]
pub struct ToolDefinition {
    tool: &'static Tool,
    input_schema: Value,
    output_schema: Option<Value>,
}

#[derive(Debug)]
struct Tool {
    name: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    effect: Effect,
    run: fn(&Call<'_>, Arguments) -> Result<Reply, Refusal>,
}

/// The most that a tool does to files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    Changes,
}

/// A tool, with arguments that suit it.
#[derive(Debug)]
pub(crate) struct Invocation {
    tool: &'static Tool,
    pub(crate) dialect: Dialect,
    arguments: Arguments,
}

impl ToolDefinition {
    /// The name to call it by.
    pub fn name(&self) -> &str {
        self.tool.name
    }

    /// What it does, for the model.
    pub fn description(&self) -> &str {
        self.tool.description
    }

    /// The JSON Schema of its arguments. It uses only the plain keywords that every model's API accepts.
    pub fn input_schema(&self) -> &Value {
        &self.input_schema
    }

    /// The JSON Schema of its structured result, which only the `filesystem` tools have: an object whose `content`
    /// is the reply's text, or for `read_media_file` its MCP content blocks, without their bytes.
    pub fn output_schema(&self) -> Option<&Value> {
        self.output_schema.as_ref()
    }

    /// Whether it never changes a file.
    pub fn is_read_only(&self) -> bool {
        self.tool.effect == Effect::Reads
    }

    /// Whether several calls can run at once without their order mattering. Others come to no harm that way,
    /// but one that builds on another may be refused.
    pub fn is_concurrency_safe(&self) -> bool {
        self.tool.effect == Effect::Reads
    }

    /// Whether it can replace or remove what a file holds.
    pub fn is_destructive(&self) -> bool {
        self.tool.effect == Effect::Changes
    }
}

pub(crate) fn definitions(settings: &Settings) -> Vec<ToolDefinition> {
    let define = |(dialect, tool): (Dialect, &'static Tool)| {
        let parameters = tool.parameters.iter().chain(settings.agent_argument.then_some(&AGENT));
        let output_schema = (dialect == Dialect::Filesystem).then(|| {
            let content = match tool.name == dialects::filesystem::READ_MEDIA_FILE.name {
                true => json!({"type": "array", "items": {"type": "object"}}),
                false => json!({"type": "string"}),
            };
            json!({"type": "object", "properties": {"content": content}, "required": ["content"]})
        });
        ToolDefinition { tool, input_schema: arguments::schema(parameters.collect()), output_schema }
    };
    settings.tools.listed().map(define).collect()
}

impl Invocation {
    pub(crate) fn new(name: &str, arguments: Value, settings: &Settings) -> Result<Self, Refusal> {
        let (dialect, tool) = settings.tools.find(name)?;
        Ok(Self { tool, dialect, arguments: Arguments::parse(tool.name, tool.parameters, arguments)? })
    }

    pub(crate) fn agent(&self) -> Option<&str> {
        self.arguments.agent()
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn claim(&self) -> crate::api::asynchronous::Claim {
        use crate::api::asynchronous::Claim;
        let (paths, is_read_only) = (self.arguments.paths(), self.tool.effect == Effect::Reads);
        let is_undo = self.tool.name == undo::TOOL.name || dialects::text_editor::is_undo(&self.arguments);
        Claim { paths: Some(paths).filter(|paths| !paths.is_empty() && !is_undo), is_read_only }
    }

    pub(crate) fn run(self, call: &Call<'_>) -> Result<Reply, Refusal> {
        (self.tool.run)(call, self.arguments)
    }
}
