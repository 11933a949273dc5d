//! Telling an agent, once, of the skills that lie near a file which it touches.

use std::ffi::OsStr;
use std::path::Path;

use surefile_text::names::escaped;
use surefile_text::{find_secrets, redact};
use yaml_rust2::parser::{Event, Parser};

use crate::access::Access;
use crate::access::path::{Location, Roots};
use crate::base::refusal::display_path;
use crate::config::git_ignores::GitIgnores;
use crate::config::settings::LONGEST_FILE;
use crate::config::text::decode;
use crate::disk::Dir;
use crate::store::ledger::{Ledger, Mark};

const HOMES: [&str; 2] = [".claude", ".agents"];
const LONGEST_DESCRIPTION: usize = 300;

/// A line for a reply, and the skill that it names.
pub(crate) struct Skill {
    pub(crate) line: String,
    pub(super) path: std::path::PathBuf,
}

/// The fields of a `SKILL.md` that a reply shows, each on one line.
#[derive(Default)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
}

/// The skills in the directories between a file and its root that the agent has not been told of. The host already
/// knows the root's own skills.
pub(crate) fn skills_near(access: Access<'_>, ledger: &Ledger, location: &Location) -> Vec<Skill> {
    let dirs: Vec<_> = location.dirs().filter(|_| access.settings.skills).collect();
    let roots = if dirs.len() > 1 { access.roots.paths() } else { Vec::new() };
    let mut skills = Vec::new();
    for (depth, dir) in
        dirs.iter().enumerate().skip(1).rev().filter(|(_, dir)| !roots.iter().any(|root| root == dir.path()))
    {
        for home in HOMES.into_iter().filter(|home| matches!(dir.status(OsStr::new(home)), Ok(Some(_)))) {
            if !is_git_ignored(&dirs[..=depth]) {
                skills.extend(
                    skills_in(access.roots, ledger, &dir.path().join(home).join("skills"))
                        .unwrap_or_default(),
                );
            }
        }
    }
    skills
}

fn skills_in(roots: &Roots, ledger: &Ledger, folder: &Path) -> Option<Vec<Skill>> {
    let folder = roots.locate(folder).ok().filter(Location::is_directory)?;
    let mut names = roots.visible_entries(folder.dir()).ok()?;
    names.sort_unstable();
    let read = |name: &OsStr| {
        let file = roots.locate(&folder.path().join(name).join("SKILL.md")).ok()?;
        let file =
            file.readable_without_asking().filter(|file| !ledger.has_mark(Mark::KnowsSkill, file.path()))?;
        let (handle, status) = file.open().ok()??;
        let bytes = handle.read_all(status.len, LONGEST_FILE).ok()??;
        let text = decode(&bytes);
        let fields = front_matter(&text).unwrap_or_default();
        let name = fields.name.unwrap_or_else(|| name.to_string_lossy().into());
        let description = fields.description.unwrap_or_default();
        let secrets = find_secrets(&text, false);
        let [name, description] = [&name, &description].map(|text| {
            let text = redact(text, &secrets);
            escaped(&text[..text.floor_char_boundary(LONGEST_DESCRIPTION)], &[]).into_owned()
        });
        Some(Skill {
            line: format!("[Skill {name}, in {}: {description}]\n", display_path(file.path())),
            path: file.path().into(),
        })
    };
    Some(names.iter().filter_map(|(name, _)| read(name)).collect())
}

/// Whether git's patterns ignore the last of these directories, which lead down from a root.
///
/// It makes no difference whether it is tracked: a dependency that was added by force is still a dependency.
fn is_git_ignored(dirs: &[&Dir]) -> bool {
    let mut ignores = GitIgnores::above(dirs[0].path());
    dirs.windows(2).any(|pair| {
        ignores = ignores.enter(pair[0], |_| true);
        ignores.matches(pair[1].path(), true)
    })
}

/// `None` if there is no front matter, or if it is not valid YAML.
fn front_matter(text: &str) -> Option<FrontMatter> {
    let text = text.trim_start();
    if !text.starts_with("---") {
        return None;
    }
    // The events are read, since building the document would let a few aliases fill the memory.
    let mut parser = Parser::new_from_str(text);
    let mut fields = FrontMatter::default();
    let mut depth = 0;
    let mut pending_key = None;
    loop {
        let scalar = match parser.next_token().ok()?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd if depth == 1 => return Some(fields),
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                String::new()
            }
            Event::Scalar(value, ..) => Vec::from_iter(value.split_whitespace()).join(" "),
            Event::Alias(_) => String::new(),
            Event::DocumentEnd | Event::StreamEnd => return None,
            _ => continue,
        };
        if depth != 1 {
            continue;
        }
        // At the top level, keys and values take turns.
        match pending_key.take().as_deref() {
            None => pending_key = Some(scalar),
            Some("name") if !scalar.is_empty() => fields.name = Some(scalar),
            Some("description") => fields.description = Some(scalar),
            Some(_) => {}
        }
    }
}
