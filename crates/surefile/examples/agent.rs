//! What a host does with a model's tool calls. Run it with `cargo run -p surefile --example agent`.

use serde_json::json;
use surefile::{Mode, Settings, Workspace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let settings = Settings::new().with_mode(Mode::Allow);
    let workspace =
        Workspace::builder([project.path()]).settings(settings).state_dir(state.path()).build()?;

    // These go to the model with each request.
    for tool in workspace.tool_definitions() {
        println!("{}: {}\n", tool.name(), tool.description());
    }

    // And these might come back. The reviewer is another agent, who must read before it may change anything.
    let (author, reviewer) = (workspace.tools(), workspace.tools());
    let edit = json!({"file_path": "app.toml", "old_string": "port = 80", "new_string": "port = 8080"});
    let calls = [
        (&author, "write", json!({"file_path": "app.toml", "content": "host = \"localhost\"\nport = 80\n"})),
        (&reviewer, "edit", edit.clone()),
        (&reviewer, "read", json!({"file_path": "app.toml"})),
        (&reviewer, "edit", edit),
        (&author, "write", json!({"file_path": "app.toml", "content": "port = 80\n"})),
    ];
    for (agent, tool, arguments) in calls {
        println!("> {tool} {arguments}");
        println!("{}\n", agent.call(tool, arguments).text());
    }
    Ok(())
}
