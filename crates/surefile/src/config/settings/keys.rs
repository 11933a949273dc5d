//! Each setting's key, and how its value is read.

use surefile_text::Encoding;
use surefile_text::names::nearest;
use toml::Value;

use super::report::{Given, Source};
use super::{Dedup, ForcedEncoding, HardLinks, Mode, ReadGuard, Settings};
use crate::config::patterns::Patterns;
use crate::config::restriction_patterns::RestrictionPatterns;
use crate::config::rules::{Restriction, Rule};
use crate::tools::Served;

/// An error says what the value must be.
type Setter = fn(&mut Settings, &Value) -> Result<(), String>;

pub(super) struct Key {
    pub(super) name: &'static str,
    /// In TOML.
    pub(super) default: &'static str,
    /// Whether its values add up over the sources, so that a later one never lifts a restriction by accident.
    pub(super) adds_up: bool,
    set: Setter,
}

macro_rules! key {
    ($name:literal = $default:literal, $field:ident, $read:expr $(, $argument:expr)?) => {
        Key {
            name: $name,
            default: $default,
            adds_up: false,
            set: |settings, value| $read(value $(, $argument)?).map(|value| settings.$field = value),
        }
    };
}

/// The comment above each is its entry in `docs/reference/settings.md`, which `scripts/regenerate` writes.
pub(super) const KEYS: &[Key] = &[
    // For changes that no rule covers: `ask` needs approval, and `read-only` refuses them. The default is `ask` in
    // the library, and for a command on a terminal.
    key!(
        "mode" = "'ask'",
        mode,
        choice,
        &[("ask", Mode::Ask), ("allow", Mode::Allow), ("read-only", Mode::ReadOnly)]
    ),
    // The [sets and single tools](../switching.md) to serve.
    key!("tools" = "['native']", tools, tools),
    // `absolute` refuses relative paths, `~` and `..`.
    key!("paths" = "'expand'", absolute_paths, choice, &[("expand", false), ("absolute", true)]),
    // How much of a file must have been shown before it is changed; see [the guard](../ledger.md#the-guard).
    key!(
        "read_guard" = "'seen'",
        read_guard,
        choice,
        &[("seen", ReadGuard::Seen), ("whole", ReadGuard::Whole), ("off", ReadGuard::Off)]
    ),
    // `merge` lets an edit go on beside an outside change.
    key!("stale" = "'refuse'", merge_stale, choice, &[("refuse", false), ("merge", true)]),
    // Whether a change that is nearly always a slip is [refused once](../confirm.md).
    key!("confirm" = "true", confirm, flag),
    // Whether an edit's [slips](../matching.md) are forgiven.
    key!("matching" = "'tolerant'", tolerant, choice, &[("tolerant", true), ("exact", false)]),
    // `always`: new quotes follow a curly match in any file, not only in prose.
    key!("quotes" = "'prose'", curl_everywhere, choice, &[("prose", false), ("always", true)]),
    // Text as the model sees it, and as it is in files.
    key!("aliases" = "{}", aliases, aliases),
    // Whether `write` keeps a file's [encoding and line endings](../text.md#line-endings).
    key!("write" = "'keep-form'", write_verbatim, choice, &[("keep-form", false), ("verbatim", true)]),
    // When [a repeated read](../ledger.md#repeated-reads) gets a stub.
    key!(
        "dedup" = "'once'",
        dedup,
        choice,
        &[("once", Dedup::Once), ("always", Dedup::Always), ("off", Dedup::Off)]
    ),
    // Sync each save to the disk.
    key!("sync" = "true", sync, flag),
    // `false` for a model without vision, and by default in [a host that loses pictures](../hosts.md#the-reply-budget).
    key!("images" = "true", images, flag),
    // List `agent` in the tools' schemas. It is accepted either way.
    key!("agent_argument" = "false", agent_argument, flag),
    // The budget of one reply, in estimated tokens. The least leaves room to say how to go on.
    key!("max_tokens" = "20000", max_tokens, at_least, 100),
    // The budget of one reply, in bytes. Until it is set, [a known host](../hosts.md#the-reply-budget) gets its own.
    key!("max_bytes" = "40000", max_bytes, at_least, 300),
    // How many files one agent's ledger remembers.
    key!("ledger_files" = "10000", ledger_files, at_least, 1),
    // How much of their content it keeps.
    key!("ledger_bytes" = "67108864", ledger_bytes, at_least, 0),
    // Whether a file with several names is [written in place](../saving.md#in-place).
    key!(
        "hard_links" = "'auto'",
        hard_links,
        choice,
        &[("auto", HardLinks::Auto), ("keep", HardLinks::Keep), ("detach", HardLinks::Detach)]
    ),
    // Patterns of files that must keep their inode.
    key!("in_place" = "[]", in_place, patterns),
    // Patterns and their encodings, as in `{ "*.csv" = "shift_jis" }`. The longest matching pattern wins.
    key!("encodings" = "{}", encodings, encodings),
    // Keep what is needed to [undo](../control.md#history). Without it, the command line's ledger keeps no content either.
    key!("history" = "true", history, flag),
    // How long a change is kept.
    key!("history_days" = "30", history_days, at_least, 1),
    // How much is kept for each root.
    key!("history_bytes" = "1073741824", history_bytes, at_least, 0),
    // Name the [skills](../control.md#skills) near a file.
    key!("skills" = "true", skills, flag),
    // Warn of [newly broken syntax](../listeners.md#the-syntax-check).
    key!("syntax_check" = "true", syntax_check, flag),
    // `"auto"`, or a list of [language servers](../listeners.md#language-servers).
    key!("lsp" = "[]", lsp, super::lsp::read),
    // [Rules](../control.md#rules) for what needs no approval. They add up over the sources.
    list("allow", |settings, value| rules(value, Rule::parse).map(|rules| settings.allow.extend(rules))),
    // Rules for what always needs it. They add up too.
    list("ask", |settings, value| {
        rules(value, Restriction::parse).map(|rules| settings.restrictions.ask.extend(rules))
    }),
    // Rules for what is refused. They add up too.
    list("deny", |settings, value| {
        rules(value, Restriction::parse).map(|rules| settings.restrictions.deny.extend(rules))
    }),
    // Whether replies show [markers in place of secrets](../secrets.md).
    key!("secrets.hide" = "true", hide_secrets, flag),
    // More patterns of files where [secrets](../secrets.md#shared-files) are refused. They add up too.
    list("secrets.block", |settings, value| {
        let patterns = RestrictionPatterns::parse(&pattern_lines(value)?);
        settings.restrictions.shared.push(patterns.map_err(|bad| format!("cannot be used, since {bad}"))?);
        Ok(())
    }),
];

impl Key {
    pub(super) fn default_value(&self) -> Value {
        self.default.parse().unwrap_or_else(|_| self.default.into())
    }
}

const fn list(name: &'static str, set: Setter) -> Key {
    Key { name, default: "[]", adds_up: true, set }
}

pub(super) fn apply(
    settings: &mut Settings,
    key: &str,
    value: &Value,
    source: &Source,
) -> Result<(), String> {
    if let ("secrets", Some(table)) = (key, value.as_table()) {
        return table
            .iter()
            .try_for_each(|(inner, value)| apply(settings, &format!("{key}.{inner}"), value, source));
    }
    let names = || KEYS.iter().map(|key| key.name);
    match (KEYS.iter().find(|known| known.name == key), nearest(key, names()).first()) {
        (Some(known), _) => {
            (known.set)(settings, value).map_err(|wanted| format!("`{key}` {wanted}"))?;
            settings.given.push(Given { key: known.name, value: value.clone(), source: source.clone() });
            Ok(())
        }
        (None, Some(near)) => Err(format!("there is no setting `{key}`; did you mean `{near}`?")),
        (None, None) => Err(format!(
            "there is no setting `{key}`; the settings are {}",
            Vec::from_iter(names()).join(", ")
        )),
    }
}

fn choice<T: Copy>(value: &Value, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = choices
        .iter()
        .find(|(word, _)| value.as_str().is_some_and(|given| given.trim().eq_ignore_ascii_case(word)));
    let words = || choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(", ");
    chosen.map(|(_, meaning)| *meaning).ok_or_else(|| format!("must be one of {}", words()))
}

fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| "must be true or false, without quotes".to_owned())
}

fn at_least<T: TryFrom<i64>>(value: &Value, least: i64) -> Result<T, String> {
    let number =
        value.as_integer().filter(|&number| number >= least).and_then(|number| number.try_into().ok());
    number.ok_or_else(|| format!("must be a whole number, at least {least}, without quotes or a unit"))
}

pub(super) fn strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(Value::as_str).collect()
}

fn tools(value: &Value) -> Result<Served, String> {
    let lists = strings(value).ok_or("must be a list of tools and sets, such as [\"patch\", \"grep\"]")?;
    Served::named(lists.into_iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty()))
}

fn pattern_lines(value: &Value) -> Result<Vec<&str>, &'static str> {
    strings(value).ok_or("must be a list of patterns, such as [\"*.conf\"]")
}

fn patterns(value: &Value) -> Result<Patterns, String> {
    Patterns::new(pattern_lines(value)?).map_err(bad_pattern)
}

fn rules<T>(value: &Value, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let texts = strings(value).ok_or("must be a list of rules, such as [\"FileRead(.env)\"]")?;
    texts.into_iter().map(parse).collect()
}

fn encodings(value: &Value) -> Result<Vec<ForcedEncoding>, String> {
    const WANTED: &str = "must map patterns to encodings, such as { \"*.csv\" = \"shift_jis\" }";
    let mut rows = Vec::from_iter(value.as_table().ok_or(WANTED)?);
    rows.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
    let read = |(pattern, label): (&String, &Value)| {
        let label = label.as_str().ok_or(WANTED)?;
        let unknown = || {
            format!("names an unknown encoding, \"{label}\"; use a name such as \"gbk\" or \"windows-1251\"")
        };
        Ok((
            Patterns::new([pattern.as_str()]).map_err(bad_pattern)?,
            Encoding::for_label(label).ok_or_else(unknown)?,
        ))
    };
    rows.into_iter().map(read).collect()
}

fn aliases(value: &Value) -> Result<Vec<(String, String)>, String> {
    let pair = |(seen, real): (&String, &Value)| {
        Some((seen.clone(), real.as_str().filter(|_| !seen.is_empty())?.to_owned()))
    };
    let pairs = value.as_table().and_then(|table| table.iter().map(pair).collect());
    pairs.ok_or_else(|| {
        "must map text as the model sees it to text in files, such as { \"<r>\" = \"<result>\" }".into()
    })
}

fn bad_pattern(cause: String) -> String {
    format!("holds a bad pattern: {cause}")
}
