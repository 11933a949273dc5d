//! OpenAI's `apply_patch`, and the single operations that its API sends in place of a patch.

use std::path::PathBuf;

use surefile_text::patch::{self, Malformed, Operation, Section};

use super::{DialectRequest, PATH};
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{Arguments, Effect, Kind, Parameter, Request, Tool};

pub(crate) const TOOL: Tool = Tool::new(
    "apply_patch",
    Effect::Changes,
    "Create, change, move and delete files with one patch, all or nothing. The form:
*** Begin Patch
*** Add File: new.txt
+every line, after a plus
*** Update File: app.py
*** Move to: main.py
@@ def run():
 a line that stays, after a space
-a line to remove
+a line to add
*** Delete File: old.txt
*** End Patch
Move to is optional. An update has one or more chunks, in the file's order, each opened by @@. A chunk must fit in \
only one place: give it about three unchanged lines on each side, or put after @@ a line that stands above it, such \
as its function's first. Close a chunk with *** End of File if it is the file's last lines.",
    &[Parameter::required("input", Kind::Text, "The whole patch.")],
    |arguments| {
        let sections = patch::parse(&arguments.take::<String>("input")).map_err(malformed)?;
        Ok(DialectRequest::Patch(sections).into())
    },
);

pub(crate) const OPERATIONS: &[Tool] = &[
    Tool::new("create_file", Effect::Changes, "", &[PATH, DIFF, TYPE], |arguments| {
        one_section(arguments, |diff| patch::parse_content(diff).map(Operation::Add))
    }),
    Tool::new("update_file", Effect::Changes, "", &[PATH, DIFF, TYPE, MOVE_TO], |arguments| {
        let destination = arguments.take(MOVE_TO.name);
        one_section(arguments, |diff| {
            Ok(Operation::Update { chunks: patch::parse_chunks(diff)?, destination })
        })
    }),
    Tool::new(
        "delete_file",
        Effect::Changes,
        "",
        &[PATH, Parameter::unlisted("diff", Kind::Text), TYPE],
        |arguments| one_section(arguments, |_| Ok(Operation::Delete)),
    ),
];

const DIFF: Parameter =
    Parameter::required("diff", Kind::Text, "The lines that would follow the file's marker in a patch.");
/// This lets a host pass the API's operation on as it came.
const TYPE: Parameter = Parameter::unlisted("type", Kind::Name);
/// OpenAI's Agents SDKs add this to an update.
const MOVE_TO: Parameter = Parameter::unlisted("move_to", Kind::Name);

fn one_section(
    arguments: &mut Arguments,
    parse: impl FnOnce(&str) -> Result<Operation, Malformed>,
) -> Result<Request, Refusal> {
    let operation = parse(&arguments.take::<String>("diff")).map_err(malformed)?;
    let path = arguments.take::<PathBuf>("path").to_string_lossy().into_owned();
    Ok(DialectRequest::Patch(vec![Section { path, operation }]).into())
}

fn malformed(found: Malformed) -> Refusal {
    let secrets = surefile_text::find_secrets(&found.text, false);
    Refusal::from(Problem::MalformedPatch(found)).masked(&secrets)
}
