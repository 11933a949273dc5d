//! OpenAI's `apply_patch`, and the single operations that its API sends in place of one.

use surefile_text::patch::{self, Malformed, Operation, Section};

use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal};
use crate::reply::Reply;
use crate::tools::arguments::{Arguments, Kind, Parameter};
use crate::tools::{self, Effect, Tool};

pub(in crate::tools) const TOOL: Tool = Tool {
    name: "apply_patch",
    description: "Create, change, move and delete files with one patch, all or nothing. The form:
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
    parameters: &[Parameter::required("input", Kind::Text, "The whole patch.")],
    effect: Effect::Changes,
    run: |call, arguments| {
        let sections = patch::parse(arguments.text("input").unwrap_or_default()).map_err(malformed)?;
        call.patch(&sections).map(Reply::Change)
    },
};

pub(in crate::tools) const OPERATIONS: &[Tool] = &[
    Tool {
        name: "create_file",
        description: "",
        parameters: &[PATH, DIFF, TYPE],
        effect: Effect::Changes,
        run: |call, arguments| {
            operate(call, &arguments, |diff| patch::parse_content(diff).map(Operation::Add))
        },
    },
    Tool {
        name: "update_file",
        description: "",
        parameters: &[PATH, DIFF, TYPE],
        effect: Effect::Changes,
        run: |call, arguments| {
            operate(call, &arguments, |diff| {
                Ok(Operation::Update { chunks: patch::parse_chunks(diff)?, destination: None })
            })
        },
    },
    Tool {
        name: "delete_file",
        description: "",
        parameters: &[PATH, Parameter::unlisted("diff", Kind::Text), TYPE],
        effect: Effect::Changes,
        run: |call, arguments| operate(call, &arguments, |_| Ok(Operation::Delete)),
    },
];

const PATH: Parameter = Parameter::required("path", Kind::Path, tools::PATH);
const DIFF: Parameter =
    Parameter::required("diff", Kind::Text, "The lines that would follow the file's marker in a patch.");
/// So that a host can pass the API's operation on as it came.
const TYPE: Parameter = Parameter::unlisted("type", Kind::Name);

fn operate(
    call: &Call<'_>,
    arguments: &Arguments,
    parse: fn(&str) -> Result<Operation, Malformed>,
) -> Result<Reply, Refusal> {
    let operation = parse(arguments.text("diff").unwrap_or_default()).map_err(malformed)?;
    call.patch(&[Section { path: arguments.text("path").unwrap_or_default().into(), operation }])
        .map(Reply::Change)
}

fn malformed(found: Malformed) -> Refusal {
    let secrets = surefile_text::find_secrets(&found.text, false);
    Refusal::from(Problem::MalformedPatch(found)).masked(&secrets)
}
