//! The sets of tools, and which tools a workspace serves.

use surefile_text::names::nearest;

use super::dialects::{apply_patch, filesystem, text_editor};
use super::{Tool, ToolDefinition, native};
use crate::base::dialect::{Dialect, ToolNames};
use crate::base::refusal::Problem;

struct Set {
    name: &'static str,
    dialect: Dialect,
    /// If the set has a tool that reads, it comes first.
    tools: &'static [Tool],
    /// Other names for the first tool, which a model's API uses. They can be called, but are not listed.
    unlisted: &'static [Tool],
}

const SETS: &[Set] = &[
    Set { name: "native", dialect: Dialect::Native, tools: native::TOOLS, unlisted: &[] },
    Set { name: "filesystem", dialect: Dialect::Filesystem, tools: filesystem::TOOLS, unlisted: &[] },
    Set {
        name: "text-editor",
        dialect: Dialect::TextEditor,
        tools: &[text_editor::TOOL],
        unlisted: &[text_editor::OLDER_TOOL],
    },
    Set {
        name: "patch",
        dialect: Dialect::Patch,
        tools: &[apply_patch::TOOL],
        unlisted: apply_patch::OPERATIONS,
    },
];

/// The `tools` setting. Until it is set, the native tools are listed and any tool can be called.
#[derive(Clone, Debug, Default)]
pub(crate) struct Served(Option<Vec<&'static str>>);

impl Served {
    /// Takes the names of sets and of single tools. The error says what is wrong.
    pub(crate) fn named<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let tools = || SETS.iter().flat_map(|set| set.tools).map(|tool| tool.name);
        let mut chosen = Vec::new();
        for name in names {
            match (SETS.iter().find(|set| set.name == name), tools().find(|tool| *tool == name)) {
                (Some(set), _) => chosen.extend(set.tools.iter().map(|tool| tool.name)),
                (_, Some(tool)) => chosen.push(tool),
                _ => {
                    let sets = set_names();
                    let advice = match nearest(name, sets.iter().copied().chain(tools())).first() {
                        Some(near) => format!("did you mean \"{near}\"?"),
                        None => format!("the sets are {}", sets.join(", ")),
                    };
                    return Err(format!("names \"{name}\", which is no tool or set of tools; {advice}"));
                }
            }
        }
        if chosen.is_empty() {
            Err("must name at least one tool or set".into())
        } else {
            Ok(Self(Some(chosen)))
        }
    }

    pub(crate) fn tool_names(&self, dialect: Dialect) -> ToolNames {
        let readers = SETS
            .iter()
            .filter(|set| set.dialect != Dialect::Patch)
            .filter(|set| self.lists(set, &set.tools[0]) || self.0.is_none() && set.dialect == dialect);
        ToolNames {
            dialect,
            reader: readers.map(|set| set.dialect).min_by_key(|reader| *reader != dialect),
            has_cells: dialect == Dialect::Native && self.lists(&SETS[0], &native::NOTEBOOK_EDIT),
        }
    }

    /// The tools that are listed, described for a model.
    pub(crate) fn definitions(&self, lists_agent: bool) -> Vec<ToolDefinition> {
        self.listed().map(|(dialect, tool)| tool.definition(dialect, lists_agent)).collect()
    }

    /// Whether any tool of the dialect is listed.
    pub(crate) fn has(&self, dialect: Dialect) -> bool {
        self.listed().any(|(listed, _)| listed == dialect)
    }

    fn listed(&self) -> impl Iterator<Item = (Dialect, &'static Tool)> {
        SETS.iter().flat_map(move |set| {
            set.tools.iter().filter(move |tool| self.lists(set, tool)).map(|tool| (set.dialect, tool))
        })
    }

    pub(super) fn find<'a>(&self, name: &'a str) -> Result<(Dialect, &'static Tool), Problem<'a>> {
        let found = SETS.iter().find_map(|set| {
            let (tool, listed_as) = match set.tools.iter().find(|tool| tool.name == name) {
                Some(tool) => (tool, tool),
                None => (set.unlisted.iter().find(|tool| tool.name == name)?, &set.tools[0]),
            };
            (self.0.is_none() || self.lists(set, listed_as)).then_some((set.dialect, tool))
        });
        found.ok_or_else(|| Problem::UnknownTool {
            name,
            known: self.listed().map(|(_, tool)| tool.name).collect(),
        })
    }

    fn lists(&self, set: &Set, tool: &Tool) -> bool {
        self.0.as_ref().map_or(set.dialect == Dialect::Native, |names| names.contains(&tool.name))
    }
}

/// The names of the sets of tools.
pub fn set_names() -> Vec<&'static str> {
    SETS.iter().map(|set| set.name).collect()
}

/// Whether the tool with this name takes a patch, or one file's part of a patch.
pub fn is_patch_tool(name: &str) -> bool {
    matches!(Served::default().find(name), Ok((Dialect::Patch, _)))
}

/// Every tool of every set, listed or not.
#[cfg(all(test, unix))]
pub(crate) fn every_tool() -> impl Iterator<Item = &'static Tool> {
    SETS.iter().flat_map(|set| set.tools.iter().chain(set.unlisted))
}
