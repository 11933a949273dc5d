//! The tools: what each takes, how it describes itself, and the way from a name and JSON to a call.

mod arguments;
mod edit;
mod frame;
mod notebook_edit;
mod read;
mod rearrange;
mod report;
mod undo;
mod write;

use arguments::{AGENT, Arguments, Parameter};
use serde_json::Value;

use crate::call::Call;
use crate::refusal::{Problem, Refusal};
use crate::reply::Reply;
use crate::settings::Settings;

const TOOLS: &[Tool] = &[
    read::TOOL,
    edit::TOOL,
    write::TOOL,
    edit::MULTI_TOOL,
    notebook_edit::TOOL,
    rearrange::MOVE_TOOL,
    rearrange::DELETE_TOOL,
    undo::TOOL,
];
const PATH: &str = "Absolute, or relative to the first root.";

/// A tool, as a model and its host need to know it.
#[derive(Clone, Debug)]
pub struct ToolDefinition {
    tool: &'static Tool,
    input_schema: Value,
}

#[derive(Debug)]
struct Tool {
    name: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    is_read_only: bool,
    run: fn(&Call<'_>, Arguments) -> Result<Reply, Refusal>,
}

/// A tool, with arguments that suit it.
#[derive(Debug)]
pub(crate) struct Invocation {
    tool: &'static Tool,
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

    /// Whether it never changes a file.
    pub fn is_read_only(&self) -> bool {
        self.tool.is_read_only
    }

    /// Whether several calls can run at once without their order mattering. Others come to no harm that way,
    /// but one that builds on another may be refused.
    pub fn is_concurrency_safe(&self) -> bool {
        self.tool.is_read_only
    }

    /// Whether it can replace or remove what a file holds.
    pub fn is_destructive(&self) -> bool {
        !self.tool.is_read_only
    }
}

pub(crate) fn definitions(settings: &Settings) -> Vec<ToolDefinition> {
    let define = |tool: &'static Tool| {
        let parameters = tool.parameters.iter().chain(settings.agent_argument.then_some(&AGENT));
        ToolDefinition { tool, input_schema: arguments::schema(parameters.collect()) }
    };
    TOOLS.iter().map(define).collect()
}

impl Invocation {
    pub(crate) fn new(name: &str, arguments: Value) -> Result<Self, Refusal> {
        let unknown = || Problem::UnknownTool { name, known: TOOLS.iter().map(|tool| tool.name).collect() };
        let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(unknown)?;
        Ok(Self { tool, arguments: Arguments::parse(tool.name, tool.parameters, arguments)? })
    }

    pub(crate) fn agent(&self) -> Option<&str> {
        self.arguments.agent()
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn claim(&self) -> crate::asynchronous::Claim {
        if self.tool.name == undo::TOOL.name {
            return crate::asynchronous::Claim::everything();
        }
        crate::asynchronous::Claim { paths: self.arguments.paths(), is_read_only: self.tool.is_read_only }
    }

    pub(crate) fn run(self, call: &Call<'_>) -> Result<Reply, Refusal> {
        (self.tool.run)(call, self.arguments)
    }
}
