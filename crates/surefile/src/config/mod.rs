//! What users configure: settings, rules and their patterns, and git's ignore files.

mod git_config;
pub(crate) mod git_ignores;
pub(crate) mod git_repository;
pub(crate) mod glob_syntax;
pub(crate) mod host_terms;
pub(crate) mod pattern_list;
mod pattern_mistakes;
pub(crate) mod patterns;
pub(crate) mod protected;
pub(crate) mod restriction_patterns;
pub(crate) mod rules;
pub(crate) mod settings;
pub(crate) mod text;
