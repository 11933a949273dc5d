//! Detecting a file's language from its name.

use std::path::Path;

/// A language that surefile can outline. All but Markdown also have a grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the languages' names")]
pub enum Language {
    C,
    Cpp,
    Go,
    Java,
    JavaScript,
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Markdown,
    Python,
    Rust,
    Shell,
    Toml,
    Tsx,
    TypeScript,
    Yaml,
}

/// Prefixes of the names of `.json` files that may contain comments.
const JSONC_NAMES: [&str; 14] = [
    "tsconfig",
    "jsconfig",
    "devcontainer",
    "eslintrc",
    "babelrc",
    "tslint",
    "typedoc",
    "deno",
    "turbo",
    "api-extractor",
    "appsettings",
    "language-configuration",
    "pyrightconfig",
    "renovate",
];

impl Language {
    /// The language that a file's name indicates.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        Some(match extension.as_str() {
            "c" => Self::C,
            // A header may be C or C++, and the C++ grammar accepts nearly all of C.
            "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "h++" => Self::Cpp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "json" if !allows_comments(path) => Self::Json,
            "json" | "jsonc" => Self::Jsonc,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "py" | "pyi" | "pyw" => Self::Python,
            "rs" => Self::Rust,
            "sh" | "bash" => Self::Shell,
            "toml" => Self::Toml,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "yaml" | "yml" => Self::Yaml,
            _ => match path.file_name()?.to_str()? {
                ".bashrc" | ".bash_profile" | ".profile" => Self::Shell,
                "Pipfile" => Self::Toml,
                _ => return None,
            },
        })
    }

    /// Whether this is C or C++.
    pub fn is_c_family(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    /// Whether this is JavaScript or TypeScript, with or without JSX.
    pub(crate) fn is_javascript_family(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// Whether its comments start with `#`. The others use `//` and `/* */`.
    pub(crate) fn has_hash_comments(self) -> bool {
        matches!(self, Self::Python | Self::Shell | Self::Toml | Self::Yaml)
    }
}

fn allows_comments(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let dir = path.parent().and_then(Path::file_name).unwrap_or_default();
    JSONC_NAMES.iter().any(|start| name.trim_start_matches('.').starts_with(start))
        || [".vscode", ".devcontainer", ".zed"].iter().any(|known| dir == *known)
}
