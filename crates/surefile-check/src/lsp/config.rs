//! Which program serves which files.

use std::path::Path;

use serde_json::{Value, json};

/// A language server, and the files that it is for.
#[derive(Clone, Debug)]
pub struct ServerConfig {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    extensions: Vec<String>,
    options: Option<Value>,
    /// Whether it comes from the built-in list, so that its absence is no error.
    pub(super) is_optional: bool,
}

/// Extensions, and the commands that may serve them, the best first.
const KNOWN: &[(&str, &[&str])] = &[
    ("py pyi", &["ruff server"]),
    ("py pyi", &["pyright-langserver --stdio", "ty server"]),
    ("ts tsx mts cts js jsx mjs cjs", &["typescript-language-server --stdio"]),
    ("rs", &["rust-analyzer"]),
    ("go", &["gopls"]),
    // Its index would be written into the project.
    ("c h cc cpp cxx hh hpp hxx", &["clangd --background-index=false"]),
];
/// The servers that answer before a reply times out, even from a cold start.
const QUICK_STARTERS: [&str; 2] = ["ruff server", "ty server"];

impl ServerConfig {
    /// `options` are sent as `initializationOptions`.
    pub fn new(program: &str, arguments: &[&str], extensions: &[&str], options: Option<Value>) -> Self {
        let plain = |extension: &&str| extension.trim().trim_start_matches(['*', '.']).to_ascii_lowercase();
        Self {
            program: program.into(),
            arguments: arguments.iter().map(|&argument| argument.into()).collect(),
            extensions: extensions.iter().map(plain).collect(),
            options,
            is_optional: false,
        }
    }

    pub(super) fn name(&self) -> &str {
        program_name(&self.program)
    }

    pub(super) fn handles(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_ending = |extension: &String| {
            name.strip_suffix(extension).is_some_and(|stem| stem.is_empty() || stem.ends_with('.'))
        };
        self.extensions.iter().any(is_ending)
    }

    pub(super) fn options(&self) -> Value {
        if let Some(options) = &self.options {
            options.clone()
        } else if self.runs("typescript-language-server") {
            // It would download packages, and start a second process that only an editor needs.
            json!({"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}})
        } else if self.runs("rust-analyzer") {
            // `cargo check` reads the disk and never sees the old text, so its errors cannot be sorted into old and
            // new.
            json!({"checkOnSave": false})
        } else {
            json!({})
        }
    }

    /// Whether the command runs this server: by itself, through a launcher such as `npx` or `rustup run`, or under
    /// the name of a download, such as `rust-analyzer-x86_64-pc-windows-msvc.exe`.
    fn runs(&self, server: &str) -> bool {
        let mut words = std::iter::once(&self.program).chain(&self.arguments);
        words.any(|word| program_name(word).to_ascii_lowercase().starts_with(server))
    }
}

/// A program's name without its directory, and without the extension that it has on Windows.
fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    match name.rsplit_once('.') {
        Some((stem, extension)) if ["exe", "cmd", "bat"].contains(&&*extension.to_ascii_lowercase()) => stem,
        _ => name,
    }
}

pub(super) fn known(only_quick_starters: bool) -> impl Iterator<Item = Vec<ServerConfig>> {
    let group = move |(extensions, commands): &(&str, &[&str])| {
        let config = |command: &&str| {
            let (words, extensions) =
                (Vec::from_iter(command.split(' ')), Vec::from_iter(extensions.split(' ')));
            ServerConfig { is_optional: true, ..ServerConfig::new(words[0], &words[1..], &extensions, None) }
        };
        let is_wanted = |command: &&&str| !only_quick_starters || QUICK_STARTERS.contains(command);
        commands.iter().filter(is_wanted).map(config).collect::<Vec<_>>()
    };
    KNOWN.iter().map(group).filter(|candidates| !candidates.is_empty())
}

/// The protocol's name for a file's language. For most that is the extension.
pub(super) fn language_id(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let id = match extension.as_str() {
        "py" | "pyi" | "pyw" => "python",
        "rs" => "rust",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "h" | "cc" | "cxx" | "hh" | "hpp" | "hxx" => "cpp",
        "cs" => "csharp",
        "ex" | "exs" => "elixir",
        "hs" => "haskell",
        "kt" | "kts" => "kotlin",
        "md" => "markdown",
        "ml" | "mli" => "ocaml",
        "pl" | "pm" => "perl",
        "rb" => "ruby",
        "sh" | "bash" => "shellscript",
        "tex" => "latex",
        "tf" => "terraform",
        "yml" => "yaml",
        "" => return path.file_name().unwrap_or_default().to_string_lossy().to_lowercase(),
        other => other,
    };
    id.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_known_however_it_is_started() {
        let config = |words: &[&str]| ServerConfig::new(words[0], &words[1..], &[], None);
        let on_windows = config(&[r"C:\Users\a\.cargo\bin\rust-analyzer.EXE"]);
        assert_eq!(
            (on_windows.name(), on_windows.options()),
            ("rust-analyzer", json!({"checkOnSave": false}))
        );
        assert_eq!(config(&["rustup", "run", "stable", "rust-analyzer"]).options(), on_windows.options());
        let script = config(&["typescript-language-server.cmd", "--stdio"]);
        assert_eq!(script.options()["disableAutomaticTypingAcquisition"], true);
        assert_eq!(config(&["/opt/rust-analyzer/other"]).options(), json!({}));
    }
}
