//! What a file's place says about its encoding and line endings: the `encodings` setting, `.gitattributes`,
//! `.editorconfig` and VS Code's settings.
//!
//! The search stops at the root, since nothing outside it is read. A file that is broken or unreadable declares
//! nothing: it is no reason to refuse the file that it describes.

use std::ffi::OsStr;
use std::path::Path;

use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use serde_json::Value;
use surefile_text::{Declaration, Encoding, Hints, Project, Remembered};

use super::Location;
use crate::config::settings::Settings;
use crate::config::text;
use crate::disk::{Dir, Kind};

const LONGEST_CONFIG: u64 = 1 << 18;
const GITATTRIBUTES: &str = ".gitattributes";
const EDITORCONFIG: &str = ".editorconfig";
const VS_CODE_SETTINGS: &str = ".vscode/settings.json";

/// Programs read these as UTF-8, whatever an editor is set to.
const UTF8_EXTENSIONS: [&str; 6] = ["go", "ipynb", "json", "jsonc", "rs", "toml"];
const UTF8_NAMES: [&str; 4] = [EDITORCONFIG, GITATTRIBUTES, ".gitignore", ".surefileignore"];

/// VS Code's languages whose names are not their files' extension.
const VS_CODE_LANGUAGES: [(&str, &[&str]); 21] = [
    ("bat", &["cmd"]),
    ("c", &["h"]),
    ("cpp", &["cc", "cxx", "h", "hh", "hpp"]),
    ("csharp", &["cs"]),
    ("fortran", &["f", "f90", "for"]),
    ("html", &["htm", "asp", "aspx", "jsp"]),
    ("javascript", &["js", "cjs", "mjs"]),
    ("latex", &["tex"]),
    ("markdown", &["md"]),
    ("pascal", &["pas", "dpr"]),
    ("perl", &["pl", "pm"]),
    ("plaintext", &["txt"]),
    ("powershell", &["ps1", "psd1", "psm1"]),
    ("properties", &["cfg", "conf"]),
    ("python", &["py", "pyw"]),
    ("ruby", &["rb"]),
    ("shellscript", &["sh", "bash"]),
    ("typescript", &["ts"]),
    ("vb", &["bas", "vba", "vbs"]),
    ("xml", &["xsd", "xaml", "svg"]),
    ("yaml", &["yml"]),
];

/// What a project declares for one file.
#[derive(Debug, Default)]
pub(crate) struct ProjectForm {
    pub(crate) encoding: Option<Declaration>,
    ending: Option<DeclaredEnding>,
}

/// The line ending that a project asks for.
#[derive(Clone, Copy, Debug)]
struct DeclaredEnding {
    is_crlf: bool,
    /// The name of the file that asks for it.
    source: &'static str,
}

impl Location {
    /// The hints for detecting this file's encoding. `remembered` is the encoding in which the agent last read it.
    pub(crate) fn hints(&self, settings: &Settings, remembered: Option<Remembered>) -> Hints<'_> {
        Hints {
            extension: self.extension(),
            requested: None,
            forced: self.forced_encoding(settings).map(|(encoding, _)| encoding),
            project: Some(self),
            remembered,
        }
    }

    /// The encoding that the user has set for this file, and whether a new one gets a byte-order mark.
    pub(crate) fn forced_encoding(&self, settings: &Settings) -> Option<(Encoding, bool)> {
        settings.encodings.iter().find(|(patterns, _)| self.matches(patterns)).map(|(_, encoding)| *encoding)
    }

    /// What the project's files declare for this file. `.gitattributes` wins, since git applies it whatever editors do.
    pub(crate) fn project_form(&self) -> ProjectForm {
        let dirs = Vec::from_iter(self.dirs());
        let git = gitattributes(&dirs, &self.path).unwrap_or_default();
        let mut editors = editorconfig(&dirs, &self.path).or(vs_code(&dirs, self.extension()));
        let is_always_utf8 = UTF8_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(self.extension()))
            || UTF8_NAMES.iter().any(|known| self.name() == *known);
        if is_always_utf8 {
            editors.encoding = None;
        }
        git.or(editors)
    }

    pub(crate) fn extension(&self) -> &str {
        self.path.extension().and_then(OsStr::to_str).unwrap_or_default()
    }
}

impl Project for Location {
    fn declared_encoding(&self) -> Option<Encoding> {
        self.project_form().encoding.map(|declaration| declaration.encoding)
    }
}

impl ProjectForm {
    /// The name of the file that asks for CRLF, if one does.
    pub(crate) fn crlf_source(&self) -> Option<&'static str> {
        self.ending.filter(|ending| ending.is_crlf).map(|ending| ending.source)
    }

    /// Drops a CRLF or byte-order mark that only an editor's settings ask for, since either breaks a `#!` line.
    pub(crate) fn for_script(self) -> Self {
        Self {
            encoding: self.encoding.filter(|declared| !declared.bom || declared.source == GITATTRIBUTES),
            ending: self.ending.filter(|declared| declared.source == GITATTRIBUTES),
        }
    }

    fn new(encoding: Option<(Encoding, bool)>, ending: Option<&str>, source: &'static str) -> Self {
        let is_crlf = match ending {
            Some("crlf" | "\r\n") => Some(true),
            Some("lf" | "\n") => Some(false),
            _ => None,
        };
        Self {
            encoding: encoding.map(|(encoding, bom)| Declaration { encoding, bom, source }),
            ending: is_crlf.map(|is_crlf| DeclaredEnding { is_crlf, source }),
        }
    }

    fn or(self, other: Self) -> Self {
        Self { encoding: self.encoding.or(other.encoding), ending: self.ending.or(other.ending) }
    }
}

/// `dirs` lead from a root down to `path`.
fn gitattributes(dirs: &[&Dir], path: &Path) -> Option<ProjectForm> {
    let mut files = Vec::from_iter(dirs.iter().map(|dir| (dir, read_config(dir, GITATTRIBUTES))));
    if files.iter().all(|(_, text)| text.is_none()) {
        return None;
    }
    // A repository within another does not inherit its attributes.
    let is_top = |dir: &&Dir| dir.status(OsStr::new(".git")).is_ok_and(|status| status.is_some());
    files.drain(..dirs.iter().rposition(is_top).unwrap_or(0));
    let top = files.first()?.0.path();

    let mut names = MetadataCollection::default();
    let mut search = Search::new_globals(None::<&Path>, &mut Vec::new(), &mut names).ok()?;
    for (dir, text) in &files {
        let Some(text) = text else { continue };
        let (source, allow_macros) = (dir.path().join(GITATTRIBUTES), dir.path() == top);
        search.add_patterns_buffer(text.as_bytes(), source, Some(top), &mut names, allow_macros).ok()?;
    }
    let mut found = Outcome::default();
    found.initialize(&names);
    let parts = Vec::from_iter(path.strip_prefix(top).ok()?.iter().map(OsStr::as_encoded_bytes));
    let (relative, case) = (parts.join(&b'/'), gix_attributes::glob::pattern::Case::Sensitive);
    search.pattern_matching_relative_path(relative.as_slice().into(), case, Some(false), &mut found);

    let state = |name: &str| {
        found.iter().map(|found| found.assignment).find(|set| set.name.as_str() == name).map(|set| set.state)
    };
    let value = |name| Some(state(name)?.as_bstr()?.to_string());
    let encoding = value("working-tree-encoding").and_then(|label| git_encoding(&label));
    let ending = if state("text") == Some(StateRef::Unset) { None } else { value("eol") };
    Some(ProjectForm::new(encoding, ending.as_deref(), GITATTRIBUTES))
}

/// Git forbids a byte-order mark under a name with a byte order, such as `UTF-16LE`, unless `-BOM` follows.
fn git_encoding(label: &str) -> Option<(Encoding, bool)> {
    let label = label.to_ascii_lowercase();
    match label.strip_suffix("-bom") {
        Some(name) => Encoding::for_label(name).map(|(encoding, _)| (encoding, true)),
        None => Encoding::for_label(&label).map(|(encoding, bom)| (encoding, bom && !label.ends_with('e'))),
    }
}

fn editorconfig(dirs: &[&Dir], path: &Path) -> ProjectForm {
    let (mut charset, mut ending) = (None, None);
    for dir in dirs.iter().rev() {
        let Some(text) = read_config(dir, EDITORCONFIG) else { continue };
        let text = without_stray_lines(&text);
        let Ok(parser) = ec4rs::ConfigParser::new(text.as_bytes()) else { continue };
        let Ok(relative) = path.strip_prefix(dir.path()) else { continue };
        let is_root = parser.is_root;
        let sections =
            Vec::from_iter(parser.map_while(Result::ok).filter(|section| section.applies_to(relative)));
        let value = |key: &str| {
            sections
                .iter()
                .rev()
                .find_map(|section| section.props().get_raw_for_key(key).into_option())
                .map(bare)
        };
        charset = charset.or_else(|| value("charset"));
        ending = ending.or_else(|| value("end_of_line"));
        if is_root {
            break;
        }
    }
    ProjectForm::new(charset.and_then(|label| Encoding::for_label(&label)), ending.as_deref(), EDITORCONFIG)
}

/// Editors skip a line that is neither a section nor a pair, but the parser would stop there.
fn without_stray_lines(text: &str) -> String {
    let is_valid = |line: &&str| line.starts_with('[') || line.find('=').is_some_and(|at| at > 0);
    text.split(['\r', '\n']).map(str::trim).filter(is_valid).flat_map(|line| [line, "\n"]).collect()
}

/// A value without the quotes and the comment that people add, though the format has neither.
fn bare(value: &str) -> String {
    let value = value.split(['#', ';']).next().unwrap_or_default();
    value.trim().trim_matches(['"', '\'']).to_ascii_lowercase()
}

/// Uses only the nearest settings file, since VS Code reads only that of the open folder.
fn vs_code(dirs: &[&Dir], extension: &str) -> ProjectForm {
    let text = dirs.iter().rev().find_map(|dir| {
        dir.status(OsStr::new(".vscode")).ok()?.filter(|status| status.kind == Kind::Directory)?;
        read_config(&dir.open_dir(OsStr::new(".vscode")).ok()?, "settings.json")
    });
    let parsed = text.and_then(|text| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok());
    let Some(Value::Object(settings)) = parsed else { return ProjectForm::default() };

    let extension = extension.to_ascii_lowercase();
    let is_its_language = |name: &str| {
        let has_extension =
            |(language, extensions): &(&str, &[&str])| *language == name && extensions.contains(&&*extension);
        !name.is_empty() && name == extension || VS_CODE_LANGUAGES.iter().any(has_extension)
    };
    // Settings for some languages stand under a key such as "[bat][powershell]".
    let for_its_language = || {
        settings.iter().filter(|(key, _)| key.starts_with('[') && key.split(['[', ']']).any(is_its_language))
    };
    let value =
        |key: &str| for_its_language().find_map(|(_, group)| group.get(key)).or(settings.get(key))?.as_str();
    ProjectForm::new(
        value("files.encoding").and_then(Encoding::for_label),
        value("files.eol"),
        VS_CODE_SETTINGS,
    )
}

fn read_config(dir: &Dir, name: &str) -> Option<String> {
    let name = OsStr::new(name);
    dir.status(name).ok()?.filter(|status| status.kind == Kind::File)?;
    let bytes = dir.read(name, LONGEST_CONFIG).ok()??;
    Some(text::decode(&bytes).into_owned())
}
