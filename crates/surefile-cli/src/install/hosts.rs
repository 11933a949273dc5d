//! The hosts: where each keeps its settings, and what surefile needs in them.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::{Value, json};
use surefile::ToolDefinition;

use super::draft::Draft;
use super::{Outcome, files};

/// The name of surefile's entry in every host.
pub(crate) const ENTRY: &str = "surefile";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Host {
    Codex,
    Gemini,
    Qwen,
    Opencode,
    Cline,
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Zed,
}

/// Whose settings are meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The user's own. Holds the home directory.
    User(PathBuf),
    /// Those of the project in this directory.
    Project(PathBuf),
}

/// The files of one host and scope.
pub(crate) struct Places {
    /// The file that lists the MCP servers.
    pub(crate) servers: PathBuf,
    /// The file that allows or forbids tools, if the host keeps that apart.
    pub(crate) permissions: Option<PathBuf>,
}

/// What `install` was asked to set beside the entry.
pub(super) struct Wishes<'a> {
    pub(super) trust: bool,
    pub(super) exclusive: bool,
    /// Whether the host had no entry for surefile before.
    pub(super) is_first: bool,
    pub(super) scope: &'a Scope,
    pub(super) tools: &'a [ToolDefinition],
}

impl Scope {
    pub(crate) fn user() -> Outcome<Self> {
        std::env::home_dir().map(Self::User).ok_or_else(|| "there is no home directory. Set HOME.".into())
    }

    pub(crate) fn is_project(&self) -> bool {
        matches!(self, Self::Project(_))
    }
}

impl Host {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// Its name on the command line, with `--project` if that is needed to name this scope.
    pub(crate) fn arguments(self, scope: &Scope) -> String {
        format!("{}{}", self.name(), if scope.is_project() { " --project" } else { "" })
    }

    pub(crate) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Qwen => "Qwen Code",
            Self::Opencode => "opencode",
            Self::Cline => "Cline",
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Zed => "Zed",
        }
    }

    /// The name that it gives a server in `clientInfo`.
    pub(crate) fn client_name(self) -> &'static str {
        match self {
            Self::Codex => "codex-mcp-client",
            Self::Gemini => "gemini-cli-mcp-client",
            Self::Qwen => "qwen-cli-mcp-client-surefile",
            Self::Opencode => "opencode",
            Self::Cline => "@cline/core",
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-ai",
            Self::Cursor => "cursor-vscode",
            Self::Vscode => "Visual Studio Code",
            Self::Zed => "Zed",
        }
    }

    /// The keys that lead to surefile's entry.
    pub(crate) fn entry_keys(self) -> [&'static str; 2] {
        let servers = match self {
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
            _ => "mcpServers",
        };
        [servers, ENTRY]
    }

    /// `None` if the host has no settings of that scope.
    pub(crate) fn places(self, scope: &Scope) -> Option<Places> {
        match scope {
            Scope::User(home) => Some(self.user_places(home)),
            Scope::Project(dir) => self.project_places(dir),
        }
    }

    fn user_places(self, home: &Path) -> Places {
        let dir_from = |name, usual| variable(name).unwrap_or_else(|| home.join(usual));
        let xdg = dir_from("XDG_CONFIG_HOME", ".config");
        let applications = if cfg!(windows) {
            dir_from("APPDATA", r"AppData\Roaming")
        } else if cfg!(target_os = "macos") {
            home.join("Library/Application Support")
        } else {
            xdg.clone()
        };
        let (servers, permissions) = match self {
            Self::Codex => (dir_from("CODEX_HOME", ".codex").join("config.toml"), None),
            Self::Gemini => {
                let dir = dir_from("GEMINI_CLI_HOME", "").join(".gemini");
                (dir.join("settings.json"), Some(dir.join("policies").join("surefile.toml")))
            }
            Self::Qwen => (dir_from("QWEN_HOME", ".qwen").join("settings.json"), None),
            Self::Opencode => (opencode_file(&[xdg.join("opencode")]), None),
            Self::Cline => {
                let data = variable("CLINE_DATA_DIR").unwrap_or(dir_from("CLINE_DIR", ".cline").join("data"));
                let file = |name, usual| variable(name).unwrap_or(data.join("settings").join(usual));
                let servers = file("CLINE_MCP_SETTINGS_PATH", "cline_mcp_settings.json");
                (servers, Some(file("CLINE_GLOBAL_SETTINGS_PATH", "global-settings.json")))
            }
            Self::ClaudeCode => (
                dir_from("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                Some(dir_from("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")),
            ),
            Self::ClaudeDesktop => {
                let mut dirs = packaged_claude_dirs();
                dirs.push(applications.join("Claude"));
                (choose(dirs.iter().map(|dir| dir.join("claude_desktop_config.json"))), None)
            }
            Self::Cursor => {
                let dir = home.join(".cursor");
                (dir.join("mcp.json"), Some(dir.join("permissions.json")))
            }
            Self::Vscode => {
                let builds = ["Code", "Code - Insiders", "Code - OSS", "VSCodium"];
                (choose(builds.map(|build| applications.join(build).join("User").join("mcp.json"))), None)
            }
            Self::Zed if cfg!(windows) => (applications.join("Zed").join("settings.json"), None),
            Self::Zed if cfg!(target_os = "macos") => (home.join(".config/zed/settings.json"), None),
            Self::Zed => (xdg.join("zed/settings.json"), None),
        };
        Places { servers, permissions }
    }

    fn project_places(self, dir: &Path) -> Option<Places> {
        let servers = match self {
            Self::Codex => dir.join(".codex").join("config.toml"),
            Self::Gemini => dir.join(".gemini").join("settings.json"),
            Self::Qwen => dir.join(".qwen").join("settings.json"),
            Self::Opencode => opencode_file(&[dir.into(), dir.join(".opencode")]),
            Self::ClaudeCode => dir.join(".mcp.json"),
            Self::Cursor => dir.join(".cursor").join("mcp.json"),
            Self::Vscode => dir.join(".vscode").join("mcp.json"),
            Self::Zed => dir.join(".zed").join("settings.json"),
            Self::Cline | Self::ClaudeDesktop => return None,
        };
        // Whom to trust is each person's choice, so it goes into the file that a team does not share.
        let permissions = (self == Self::ClaudeCode).then(|| dir.join(".claude").join("settings.local.json"));
        Some(Places { servers, permissions })
    }

    /// Whether the host has left its settings or their folder in this place.
    pub(super) fn is_found(self, scope: &Scope) -> bool {
        let (Scope::User(top) | Scope::Project(top)) = scope;
        let Some(places) = self.places(scope) else { return false };
        let has_folder = |file: &PathBuf| file.parent().is_some_and(|dir| dir != top && files::exists(dir));
        files::exists(&places.servers)
            || has_folder(&places.servers)
            || places.permissions.iter().any(has_folder)
    }

    /// Sets everything that the host needs besides the command. Returns a note for each option that it cannot support.
    pub(super) fn configure(
        self,
        wishes: &Wishes<'_>,
        servers: &mut Draft,
        permissions: Option<&mut Draft>,
    ) -> Outcome<Vec<&'static str>> {
        let [list, name] = self.entry_keys();
        match self {
            // Otherwise the model calls the tools from scripts, and sees only what those print.
            Self::Codex => servers.add_all(&[list, name, "omit_tools_from"], &["code_mode", "deferred"])?,
            // Otherwise the model must search for the tools before it can call them.
            Self::Qwen => servers.set_default(&[list, name, "alwaysLoadTools"], json!(true))?,
            Self::ClaudeCode => servers.set_default(&[list, name, "alwaysLoad"], json!(true))?,
            Self::Opencode => restrain_opencode(wishes, servers)?,
            _ => {}
        }
        let mut permissions = permissions;
        let mut notes = Vec::new();
        if wishes.trust {
            notes.extend(self.trust(wishes, servers, permissions.as_deref_mut())?);
        }
        if self == Self::Cline || self == Self::Qwen && wishes.trust {
            notes.push(
                "This host's plan mode does not hold back a change through surefile that it runs unasked.",
            );
        }
        if wishes.exclusive {
            notes.extend(self.turn_own_tools_off(wishes, servers, permissions)?);
        }
        Ok(notes)
    }

    fn trust(
        self,
        wishes: &Wishes<'_>,
        servers: &mut Draft,
        permissions: Option<&mut Draft>,
    ) -> Outcome<Option<&'static str>> {
        let [list, name] = self.entry_keys();
        match (self, permissions) {
            (Self::Codex, _) => {
                servers.set(&[list, name, "default_tools_approval_mode"], json!("approve"))?
            }
            (Self::Gemini | Self::Qwen, _) => servers.set(&[list, name, "trust"], json!(true))?,
            (Self::Opencode, _) => set_opencode_rule(servers, &["permission"], "surefile_*", "allow")?,
            (Self::ClaudeCode, Some(file)) => file.add_all(&["permissions", "allow"], &["mcp__surefile"])?,
            // A new list in this file would replace the one that the user keeps in Cursor's own settings.
            (Self::Cursor, Some(file)) if file.get(&["mcpAllowlist"]).is_some() => {
                file.add_all(&["mcpAllowlist"], &["surefile:*"])?
            }
            (Self::Zed, _) if !wishes.scope.is_project() => {
                for tool in wishes.tools {
                    let tool = format!("mcp:{ENTRY}:{}", tool.name());
                    servers.set(&["agent", "tool_permissions", "tools", &tool, "default"], json!("allow"))?;
                }
            }
            (Self::Zed, _) => {
                return Ok(Some(
                    "--trust did nothing: Zed takes it only from your own settings. Leave out --project.",
                ));
            }
            (Self::Cline, _) => {
                return Ok(Some(
                    "--trust did nothing: Cline's auto-approve setting decides for all MCP servers.",
                ));
            }
            _ => {
                return Ok(Some(
                    "--trust did nothing: allow surefile's tools for good when the host first asks.",
                ));
            }
        }
        Ok(None)
    }

    fn turn_own_tools_off(
        self,
        wishes: &Wishes<'_>,
        servers: &mut Draft,
        permissions: Option<&mut Draft>,
    ) -> Outcome<Option<&'static str>> {
        match (self, permissions) {
            (Self::Gemini, Some(file)) => {
                // Its rules match bare names, so one for its `glob` would remove surefile's as well.
                let tools = [
                    "read_file",
                    "read_many_files",
                    "replace",
                    "write_file",
                    "grep_search",
                    "list_directory",
                ];
                file.add(&["rule"], json!({"toolName": tools, "decision": "deny", "priority": 100}))?;
            }
            (Self::Qwen, _) => {
                let tools = ["read_file", "edit", "write_file", "notebook_edit", "glob", "grep_search"];
                servers.add_all(&["tools", "exclude"], &tools)?;
            }
            (Self::Opencode, _) => {
                let tools = ["read", "edit", "glob", "grep"];
                for tool in tools {
                    set_opencode_rule(servers, &["permission"], tool, "deny")?;
                }
                let rules = servers.get(&["permission"]).and_then(Value::as_object).into_iter().flatten();
                let mut later = rules.skip_while(|(tool, _)| !tools.contains(&tool.as_str()));
                if later.any(|(tool, verdict)| tool == "*" && verdict != "deny") {
                    return Ok(Some(
                        "--exclusive is not fully in force: the last rule that matches decides. Move `*` to the top of \
                         `permission`.",
                    ));
                }
            }
            (Self::Cline, Some(file)) => {
                file.add_all(&["disabledTools"], &["read_files", "editor", "apply_patch", "search_codebase"])?
            }
            (Self::ClaudeCode, Some(file)) => {
                let tools = ["Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep"];
                file.add_all(&["permissions", "deny"], &tools)?;
            }
            (Self::Zed, _) if !wishes.scope.is_project() => turn_zed_tools_off(servers)?,
            (Self::Gemini | Self::Zed, _) => {
                return Ok(Some(
                    "--exclusive did nothing: this host takes it only from your own settings. Leave out --project.",
                ));
            }
            (Self::ClaudeDesktop, _) => {}
            (Self::Vscode, _) => {
                return Ok(Some(
                    "--exclusive did nothing: untick the built-in tools under Configure Tools, in the chat.",
                ));
            }
            _ => {
                return Ok(Some(
                    "--exclusive did nothing: this host has no setting that turns its own file tools off.",
                ));
            }
        }
        Ok(None)
    }
}

/// opencode runs MCP tools unasked, in plan mode too, whatever its settings say of its own tools.
fn restrain_opencode(wishes: &Wishes<'_>, file: &mut Draft) -> Outcome<()> {
    let only_reads = |file: &mut Draft, rules: &[&str], others: &str| {
        // The last rule that matches decides, so the general one goes first.
        set_opencode_rule(file, rules, "surefile_*", others)?;
        let mut readers = wishes.tools.iter().filter(|tool| tool.is_read_only());
        readers.try_for_each(|tool| {
            set_opencode_rule(file, rules, &format!("surefile_{}", tool.name()), "allow")
        })
    };
    if file.get(&["agent", "plan", "permission", "surefile_*"]).is_none() {
        only_reads(file, &["agent", "plan", "permission"], "deny")?;
    }
    if wishes.is_first && !wishes.trust {
        let all = opencode_settings(wishes.scope);
        let rule = |tool| all.iter().rev().find_map(|settings| settings.get(&["permission", tool]));
        if rule("edit").is_some_and(|rule| rule != "allow") && rule("surefile_*").is_none() {
            only_reads(file, &["permission"], "ask")?;
        }
    }
    Ok(())
}

/// The readable files that opencode merges in this scope. A later one wins.
fn opencode_settings(scope: &Scope) -> Vec<Draft> {
    let user = Scope::user().ok().and_then(|user| Host::Opencode.places(&user));
    let mut dirs = Vec::from_iter(user.and_then(|places| places.servers.parent().map(PathBuf::from)));
    if let Scope::Project(dir) = scope {
        dirs.extend([dir.clone(), dir.join(".opencode")]);
    }
    opencode_candidates(&dirs).filter_map(|path| Draft::open(&path).ok()).collect()
}

fn set_opencode_rule(file: &mut Draft, rules: &[&str], tool: &str, verdict: &str) -> Outcome<()> {
    // One word in place of the rules is short for a rule on every tool.
    if let Some(word @ Value::String(_)) = file.get(rules) {
        file.set(rules, json!({"*": word}))?;
    }
    file.set(&[rules, &[tool]].concat(), json!(verdict))
}

fn turn_zed_tools_off(file: &mut Draft) -> Outcome<()> {
    file.set_default(&["agent", "profiles", "write", "name"], json!("Write"))?;
    file.set_default(&["agent", "profiles", "write", "enable_all_context_servers"], json!(true))?;
    let tools =
        "read_file edit_file write_file copy_path move_path delete_path find_path grep list_directory";
    tools
        .split(' ')
        .try_for_each(|tool| file.set(&["agent", "profiles", "write", "tools", tool], json!(false)))
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}

fn opencode_file(dirs: &[PathBuf]) -> PathBuf {
    choose(opencode_candidates(dirs))
}

fn opencode_candidates(dirs: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    dirs.iter().flat_map(|dir| [dir.join("opencode.json"), dir.join("opencode.jsonc")])
}

/// The file that has surefile's entry, or else the first that exists, or else the first whose folder exists.
fn choose(candidates: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    let rank = |file: &PathBuf| {
        (!files::mentions_surefile(file), !files::exists(file), !file.parent().is_some_and(files::exists))
    };
    candidates.into_iter().min_by_key(rank).unwrap_or_default()
}

/// Windows gives the packaged Claude Desktop a private copy of `%APPDATA%`.
#[allow(clippy::disallowed_methods, reason = "no file is touched")]
fn packaged_claude_dirs() -> Vec<PathBuf> {
    let Some(local) = variable("LOCALAPPDATA").filter(|_| cfg!(windows)) else { return Vec::new() };
    let packages = std::fs::read_dir(local.join("Packages")).into_iter().flatten().flatten();
    packages
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join(r"LocalCache\Roaming\Claude"))
        .collect()
}
