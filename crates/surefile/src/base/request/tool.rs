//! A tool as a model sees it, and the way from its name and arguments to a [`Request`].

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::sets::Served;
use super::{Arguments, FromArguments, Kind, Parameter, Request, json, parameter};
use crate::base::dialect::Dialect;
use crate::base::refusal::Refusal;

/// Every tool takes this, whether or not its schema says so.
pub(super) const AGENT: Parameter = Parameter::optional(
    "agent",
    Kind::Name,
    "Your name, if agents share these tools. parent/child starts with what parent has read.",
);

/// A tool, as a model and its host need to know it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolDefinition {
    name: &'static str,
    description: &'static str,
    input_schema: Value,
    #[serde(skip)]
    output_schema: Option<Value>,
    is_read_only: bool,
    is_concurrency_safe: bool,
    is_destructive: bool,
    #[serde(skip)]
    returns_media: bool,
}

/// A tool's name and parameters, and how its arguments become a request.
#[derive(Debug)]
pub struct Tool {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) effect: Effect,
    /// Whether the schema describes the members of a list's items. It need not if another tool has the same ones.
    pub(super) describes_items: bool,
    /// Rewrites other shapes in which models send the arguments, before they are read.
    pub(super) reshape: fn(&mut Map<String, Value>) -> Result<(), Refusal>,
    pub(super) parse: fn(&mut Arguments) -> Result<Request, Refusal>,
}

/// The strongest effect that a tool can have on files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    /// It only reads, and its result is a picture or another medium rather than text.
    ReadsMedia,
    Adds,
    Changes,
}

/// A request, with the dialect in which to answer it and the agent that it names, if any.
#[derive(Debug)]
pub(crate) struct Invocation {
    pub(crate) request: Request,
    pub(crate) dialect: Dialect,
    pub(crate) agent: Option<String>,
}

impl ToolDefinition {
    /// The name to call it by.
    pub fn name(&self) -> &str {
        self.name
    }

    /// What it does, for the model.
    pub fn description(&self) -> &str {
        self.description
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
        self.is_read_only
    }

    /// Whether the order of concurrent calls makes no difference. Other tools are safe to call concurrently too, but a
    /// call that depends on another may be refused.
    pub fn is_concurrency_safe(&self) -> bool {
        self.is_concurrency_safe
    }

    /// Whether it can replace or remove what a file holds.
    pub fn is_destructive(&self) -> bool {
        self.is_destructive
    }

    /// Whether its result is a picture or another medium, with text only where that adds something.
    #[doc(hidden)]
    pub fn returns_media(&self) -> bool {
        self.returns_media
    }
}

impl Tool {
    /// The native tools, in the order in which they are listed.
    pub fn native() -> &'static [Tool] {
        super::native::TOOLS
    }

    /// The native tool with this name.
    pub fn named(name: &str) -> Option<&'static Tool> {
        Self::native().iter().find(|tool| tool.name == name)
    }

    /// The name to call it by.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its parameters, listed or not.
    pub fn parameters(&self) -> Vec<&'static Parameter> {
        Parameter::each(self.parameters)
    }

    /// The request for these arguments, which must include those that are required.
    pub fn request(&self, mut arguments: Arguments) -> Result<Request, Refusal> {
        (self.parse)(&mut arguments)
    }

    pub(super) const fn new(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        parameters: &'static [Parameter],
        parse: fn(&mut Arguments) -> Result<Request, Refusal>,
    ) -> Self {
        Self { name, description, parameters, effect, describes_items: true, reshape: |_| Ok(()), parse }
    }

    /// The tool whose parameters are just the fields of a request.
    pub(super) const fn of<R: FromArguments + Into<Request>>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
    ) -> Self {
        Self::new(name, effect, description, R::PARAMETERS, |arguments| {
            Ok(R::from_arguments(arguments).into())
        })
    }

    fn is_read_only(&self) -> bool {
        matches!(self.effect, Effect::Reads | Effect::ReadsMedia)
    }

    pub(super) fn definition(&self, dialect: Dialect, lists_agent: bool) -> ToolDefinition {
        let mut parameters = self.parameters();
        if lists_agent {
            parameters.push(&AGENT);
        }
        let returns_media = self.effect == Effect::ReadsMedia;
        let output_schema = (dialect == Dialect::Filesystem).then(|| {
            let content = if returns_media {
                json!({"type": "array", "items": {"type": "object"}})
            } else {
                json!({"type": "string"})
            };
            json!({"type": "object", "properties": {"content": content}, "required": ["content"]})
        });
        ToolDefinition {
            name: self.name,
            description: self.description,
            input_schema: parameter::schema(parameters, if self.describes_items { usize::MAX } else { 1 }),
            output_schema,
            is_read_only: self.is_read_only(),
            is_concurrency_safe: self.is_read_only(),
            is_destructive: self.effect == Effect::Changes,
            returns_media,
        }
    }
}

/// What a binding needs to generate a typed method for the tool.
impl Serialize for Tool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Tool", 4)?;
        fields.serialize_field("name", self.name)?;
        fields.serialize_field("description", self.description)?;
        fields.serialize_field("is_read_only", &self.is_read_only())?;
        fields.serialize_field("parameters", &self.parameters())?;
        fields.end()
    }
}

impl Invocation {
    /// Reads a call as a model sent it.
    pub(crate) fn parse(served: &Served, name: &str, arguments: Value) -> Result<Self, Refusal> {
        let (dialect, tool) = served.find(name)?;
        let mut object = json::object(tool.name, arguments)?;
        (tool.reshape)(&mut object)?;
        let mut arguments = json::arguments(tool.name, &tool.parameters(), object)?;
        let agent = arguments.take(AGENT.name);
        Ok(Self { request: tool.request(arguments)?, dialect, agent })
    }
}

impl From<Request> for Invocation {
    fn from(request: Request) -> Self {
        Self { request, dialect: Dialect::Native, agent: None }
    }
}
