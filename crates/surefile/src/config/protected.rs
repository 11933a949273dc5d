//! The files that an agent may change only with approval, whatever `mode` says.
//!
//! Each can lift a rule, or holds commands that run without anyone choosing to run them: on entering a directory,
//! opening an editor, making a commit or starting an agent. Build scripts and CI workflows are ordinary work.

use std::path::Path;
use std::sync::LazyLock;

use super::pattern_list::{PatternList, pattern_path};
use crate::base::names::folded;

/// Each of these denies reading what it names.
pub(crate) const IGNORE_FILES: [&str; 5] =
    [".surefileignore", ".aiignore", ".aiexclude", ".cursorignore", ".geminiignore"];
pub(crate) const PROJECT_SETTINGS_FILE: &str = ".surefile.toml";

/// Lowercase patterns, separated by spaces. Each matches at any depth, and covers what is in a directory.
const PATTERNS: &[&str] = &[
    "surefile/config.toml",
    // Git, and the managers of its hooks.
    ".git .gitconfig .config/git/config .githooks .git-hooks .husky .huskyrc* .lefthook .lefthook-local",
    "lefthook.y*ml .lefthook.y*ml lefthook-local.y*ml .pre-commit-config.y*ml .simple-git-hooks.* .hg/hgrc",
    // Shells, and tools that run when a directory is entered.
    ".envrc direnvrc .bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin",
    "fish/config.fish fish/conf.d *powershell_profile.ps1 mise.toml .mise.toml mise.local.toml .mise.local.toml",
    // Settings that replace the programs which a package manager runs.
    ".cargo/config .cargo/config.toml .pnpmfile.cjs",
    // Editors.
    ".vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json *.code-workspace",
    "code/user/settings.json code/user/mcp.json .devcontainer.json .devcontainer/**/devcontainer.json",
    ".zed/settings.json .zed/tasks.json .zed/debug.json zed/settings.json",
    ".idea/workspace.xml .idea/watchertasks.xml .exrc .nvim.lua .nvimrc",
    // Agents' hosts: their MCP servers, hooks, plugins and permissions.
    ".mcp.json .claude.json claude_desktop_config.json .claude/settings*.json .claude/hooks",
    ".codex/config.toml .codex/hooks.json .codex/rules",
    ".gemini/settings.json .gemini/policies .gemini/extensions .gemini/hooks .gemini/trustedfolders.json",
    ".qwen/settings.json .qwen/extensions .qwen/trustedfolders.json .qwenignore",
    "opencode.json opencode.jsonc .opencode/plugin* .opencode/tool* .config/opencode/plugin* .config/opencode/tool*",
    "cline_mcp_settings.json .cline/data/settings .cline/hooks .cline/plugins .clinerules/hooks .clineignore",
    ".cursor/mcp.json .cursor/hooks.json .cursor/hooks .cursor/cli.json .cursor/cli-config.json",
    ".windsurf/hooks.json mcp_config.json .continue/config.* .continue/mcpservers .config/goose/config.yaml",
    ".github/hooks .copilot/mcp-config.json .roo/mcp.json",
];

static PROTECTED: LazyLock<PatternList> = LazyLock::new(|| {
    let patterns = PATTERNS.iter().flat_map(|line| line.split(' '));
    let patterns = patterns.chain(IGNORE_FILES).chain([PROJECT_SETTINGS_FILE]);
    PatternList::parse(String::from_iter(patterns.flat_map(|pattern| ["**/", pattern, "\n"])).as_bytes())
});

/// Whether a relative path names a protected file, or lies in a protected directory.
pub(crate) fn is_protected(path: &Path, is_dir: bool) -> bool {
    PROTECTED.covers(&pattern_path(&folded(path)), is_dir)
}
