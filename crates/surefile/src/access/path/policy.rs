//! Checking a path against the rules. Deny beats ask, ask beats allow, and allow beats `mode`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use super::Roots;
use crate::base::names::folded;
use crate::base::permission::{Act, ApprovalNeeded, ApprovalReason};
use crate::base::refusal::{Problem, Refusal};
use crate::config::pattern_list::{PatternList, pattern_path, unrooted};
use crate::config::protected;
use crate::config::rules::{Restriction, Restrictions, Rule, Subject};
use crate::config::settings::{Mode, SetupError};

/// Files that a team or its agents share, so that a secret in them would spread.
static SHARED: LazyLock<PatternList> = LazyLock::new(|| {
    PatternList::parse(
        b"**/memory/team/**\n**/team-memory/**\nagents.md\nclaude.md\ngemini.md\n**/.cursor/rules/**",
    )
});

/// Picks `deny` or `ask`.
type RuleList = fn(&Restrictions) -> &Vec<Restriction>;

/// The names by which one file was reached. The first is the resolved one.
pub(crate) struct Names<'a> {
    pub(crate) all: &'a [PathBuf],
    pub(crate) is_dir: bool,
}

impl Roots {
    /// Refuses `act` if the rules forbid it. Otherwise returns why it needs approval, if it does.
    pub(crate) fn check_rules(&self, act: Act, names: &Names<'_>) -> Result<Option<ApprovalNeeded>, Refusal> {
        let resolved = &names.all[0];
        if self.is_beside_file_root(resolved) {
            return Err(self.outside(names.all.get(1).unwrap_or(resolved)));
        }
        if let Some(rule) = self.restriction(act, names, |rules| &rules.deny)? {
            // Name the path that was asked for, since a rule may hide the link's target.
            return Err(
                Problem::Denied { path: names.all.get(1).unwrap_or(resolved), rule: &rule, act }.into()
            );
        }
        let need = |why| ApprovalNeeded { why, path: resolved.clone() };
        let asked = self.restriction(act, names, |rules| &rules.ask)?.map(ApprovalReason::Rule);
        if act == Act::Read {
            return Ok(asked.map(need));
        }
        let own = Names { all: &names.all[..1], ..*names };
        let allowing = |subject: &Subject<'_>| {
            self.settings.allow.iter().filter(|rule| rule.allows(act, subject)).collect::<Vec<_>>()
        };
        let is_allowed = self.subjects(&own).any(|subject| !allowing(&subject).is_empty());
        if !is_allowed && self.settings.mode == Mode::ReadOnly {
            return Err(Problem::ReadOnlyMode.into());
        }
        let is_named = || {
            let names_it = |subject: Subject<'_>| {
                allowing(&subject).iter().any(|rule| rule.names_exactly(subject.relative))
            };
            self.subjects(&own).any(names_it)
        };
        let rule = || Rule::text_for(act, self.subjects(&own).next().map_or(resolved, |own| own.relative));
        let protected = (self.is_protected(names) && !is_named()).then(|| ApprovalReason::Protected(rule()));
        let by_mode =
            || (!is_allowed && self.settings.mode == Mode::Ask).then(|| ApprovalReason::Mode(rule()));
        Ok(protected.or(asked).or_else(by_mode).map(need))
    }

    fn is_protected(&self, names: &Names<'_>) -> bool {
        self.subjects(names).any(|subject| {
            let path = folded(subject.absolute);
            // Include the root's own name in the match, since the root may itself be `.git` or `.claude`.
            let names = unrooted(&path);
            let above = names.iter().count().saturating_sub(subject.relative.iter().count() + 1);
            let with_root: PathBuf = names.iter().skip(above).collect();
            let is_this_file = |file: &Path| folded(file) == path;
            protected::is_protected(&with_root, subject.is_dir)
                || self.settings.files.iter().any(|file| is_this_file(file))
                // A project's rules may be a link to another file, such as `.gitignore`.
                || self.project_rules.any_link_target(is_this_file)
        })
    }

    /// Whether a rule denies reading this path. An invalid rule file hides everything below its folder.
    pub(crate) fn hides(&self, path: &Path, is_dir: bool) -> bool {
        let names = Names { all: &[path.into()], is_dir };
        self.is_beside_file_root(path)
            || !matches!(self.restriction(Act::Read, &names, |rules| &rules.deny), Ok(None))
    }

    /// Whether no secret may go into this file.
    pub(crate) fn is_shared(&self, names: &Names<'_>) -> bool {
        let blocks = |rules: &Restrictions, subject: &Subject<'_>| {
            rules.shared.iter().any(|patterns| patterns.covers(subject))
        };
        let by_user = self.subjects(names).any(|subject| {
            SHARED.covers(&pattern_path(&folded(subject.relative)), false)
                || blocks(&self.settings.restrictions, &subject)
        });
        by_user
            || self.folders_above(names).any(|dir| match self.project_rules.at(dir) {
                Ok(Some(folder)) => {
                    subjects_in(dir, names).any(|subject| blocks(&folder.restrictions, &subject))
                }
                Ok(None) => false,
                Err(_) => true,
            })
    }

    /// The first rule that restricts `act`. The user's rules come first, then each folder's from the top down.
    fn restriction(&self, act: Act, names: &Names<'_>, list: RuleList) -> Result<Option<String>, Refusal> {
        if let Some(rule) = self.users_restriction(act, names, list) {
            return Ok(Some(rule.text.clone()));
        }
        // A folder's rule files are read only after no rule above has matched, so their errors reveal no hidden folder.
        for dir in self.folders_above(names) {
            if let Some(folder) = self.project_rules.at(dir).map_err(bad_rules)?
                && let Some(rule) = first_restriction(list(&folder.restrictions), dir, act, names)
            {
                return Ok(Some(rule.text.clone()));
            }
        }
        Ok(None)
    }

    /// The first of the user's own rules that restricts `act`, relative to any root that contains one of the names.
    pub(super) fn users_restriction(
        &self,
        act: Act,
        names: &Names<'_>,
        list: RuleList,
    ) -> Option<&Restriction> {
        let rules = list(&self.settings.restrictions);
        self.roots.iter().find_map(|root| first_restriction(rules, &root.path, act, names))
    }

    /// The folders whose rules apply to any of the names.
    fn folders_above<'a>(&'a self, names: &'a Names<'a>) -> impl Iterator<Item = &'a Path> {
        names.all.iter().flat_map(|name| {
            let mut folders = self.folders_down_to(name);
            folders.pop();
            folders
        })
    }

    /// The directories from the top of the repository, or else from the root, down to `path` itself.
    /// There are none for a path outside the roots.
    pub(super) fn folders_down_to<'a>(&self, path: &'a Path) -> Vec<&'a Path> {
        let holders = self.roots.iter().filter(|root| path.starts_with(&root.path));
        let Some(top_len) = holders.map(|root| root.top_len.load(Ordering::Relaxed)).min() else {
            return Vec::new();
        };
        let mut folders = Vec::from_iter(path.ancestors().take_while(|dir| dir.as_os_str().len() >= top_len));
        folders.reverse();
        folders
    }

    fn subjects<'a>(&'a self, names: &'a Names<'a>) -> impl Iterator<Item = Subject<'a>> {
        self.roots.iter().flat_map(move |root| subjects_in(&root.path, names))
    }
}

/// The first of the rules that restricts `act`. Their patterns are relative to `dir`.
pub(super) fn first_restriction<'r>(
    rules: &'r [Restriction],
    dir: &Path,
    act: Act,
    names: &Names<'_>,
) -> Option<&'r Restriction> {
    rules.iter().find(|rule| subjects_in(dir, names).any(|subject| rule.restricts(act, &subject)))
}

pub(super) fn bad_rules(cause: SetupError) -> Refusal {
    Problem::BadRules { cause: cause.to_string() }.into()
}

fn subjects_in<'a>(root: &'a Path, names: &'a Names<'a>) -> impl Iterator<Item = Subject<'a>> {
    let subject = move |absolute: &'a PathBuf| {
        Some(Subject { absolute, relative: absolute.strip_prefix(root).ok()?, is_dir: names.is_dir })
    };
    names.all.iter().filter_map(subject).filter(|subject| !subject.relative.as_os_str().is_empty())
}
