//! The one table of settings: each key with its description, its default, its field and its kind of value.

use std::path::PathBuf;

use surefile_text::names::nearest;
use toml::Value;

use super::report::{Given, Source};
use super::values::{
    AtLeast, Choice, Flag, Parsed, ValueKind, aliases, encodings, pattern_lines, patterns, rules, tools,
};
use super::{Dedup, ForcedEncoding, HardLinks, Lsp, Mode, ReadGuard, lsp};
use crate::base::request::Served;
use crate::config::host_terms::HostTerms;
use crate::config::patterns::Patterns;
use crate::config::restriction_patterns::RestrictionPatterns;
use crate::config::rules::{Restriction, Restrictions, Rule};

pub(super) struct Key {
    pub(super) name: &'static str,
    /// Its entry in `docs/reference/settings.md`.
    pub(super) description: &'static str,
    /// In TOML.
    default: &'static str,
    /// Whether the values from all sources are combined, so that a later source cannot remove a restriction by
    /// accident.
    pub(super) adds_up: bool,
    /// The words that it accepts, and its least value.
    pub(super) bounds: fn() -> (Vec<&'static str>, Option<i64>),
    /// An error says what the value must be.
    set: fn(&mut Settings, &Value) -> Result<(), String>,
}

/// Declares [`Settings`], its defaults and [`KEYS`] from one table.
macro_rules! settings {
    (
        values { $($(#[doc = $doc:literal])+ $name:literal = $default:literal => $field:ident: $type:ty, $kind:expr;)* }
        lists { $($(#[doc = $list_doc:literal])+ $list:literal => $add:expr;)* }
    ) => {
        /// The settings of a [`Workspace`](crate::Workspace). The keys are listed in the manual.
        ///
        /// Each source overrides those before it:
        ///
        /// ```
        /// let settings = surefile::Settings::new().set("stale", "merge")?.set("max_tokens", "8000")?;
        /// # Ok::<(), surefile::SetupError>(())
        /// ```
        #[derive(Clone, Debug)]
        pub struct Settings {
            $(pub(crate) $field: $type,)*
            pub(crate) allow: Vec<Rule>,
            pub(crate) restrictions: Restrictions,
            /// Set in the copy of the settings that one host's calls use.
            pub(crate) host: HostTerms,
            /// The files that settings were read from.
            pub(crate) files: Vec<PathBuf>,
            /// Every value that was applied, in order.
            pub(super) given: Vec<Given>,
        }

        pub(super) fn defaults() -> Settings {
            Settings {
                $($field: $kind.read(&parse_default($default)).expect("a default is a valid value"),)*
                allow: Vec::new(),
                restrictions: Restrictions::default(),
                host: HostTerms::default(),
                files: Vec::new(),
                given: Vec::new(),
            }
        }

        pub(super) const KEYS: &[Key] = &[
            $(Key {
                name: $name,
                description: concat!($($doc),+),
                default: $default,
                adds_up: false,
                bounds: || (ValueKind::<$type>::choices(&$kind), ValueKind::<$type>::least(&$kind)),
                set: |settings, value| $kind.read(value).map(|value| settings.$field = value),
            },)*
            $(Key {
                name: $list,
                description: concat!($($list_doc),+),
                default: "[]",
                adds_up: true,
                bounds: || (Vec::new(), None),
                set: $add,
            },)*
        ];
    };
}

settings! {
    values {
        /// For changes that no rule covers: `ask` needs approval, and `read-only` refuses them. The default is `ask` in
        /// the library, and for a command on a terminal.
        "mode" = "'ask'" => mode: Mode,
            Choice(&[("ask", Mode::Ask), ("allow", Mode::Allow), ("read-only", Mode::ReadOnly)]);
        /// The [sets and single tools](../switching.md) to serve.
        "tools" = "['native']" => tools: Served, Parsed(tools);
        /// `absolute` refuses relative paths, `~` and `..`.
        "paths" = "'expand'" => absolute_paths: bool, Choice(&[("expand", false), ("absolute", true)]);
        /// How much of a file must have been shown before it is changed; see [the guard](../ledger.md#the-guard).
        "read_guard" = "'seen'" => read_guard: ReadGuard,
            Choice(&[("seen", ReadGuard::Seen), ("whole", ReadGuard::Whole), ("off", ReadGuard::Off)]);
        /// `merge` lets an edit go on beside an outside change.
        "stale" = "'refuse'" => merge_stale: bool, Choice(&[("refuse", false), ("merge", true)]);
        /// Whether a change that is nearly always a slip is [refused once](../confirm.md).
        "confirm" = "true" => confirm: bool, Flag;
        /// Whether an edit's [slips](../matching.md) are forgiven.
        "matching" = "'tolerant'" => tolerant: bool, Choice(&[("tolerant", true), ("exact", false)]);
        /// `always`: new quotes follow a curly match in any file, not only in prose.
        "quotes" = "'prose'" => curl_everywhere: bool, Choice(&[("prose", false), ("always", true)]);
        /// Text as the model sees it, and as it is in files.
        "aliases" = "{}" => aliases: Vec<(String, String)>, Parsed(aliases);
        /// Whether `write` keeps a file's [encoding and line endings](../text.md#line-endings).
        "write" = "'keep-form'" => write_verbatim: bool, Choice(&[("keep-form", false), ("verbatim", true)]);
        /// When [a repeated read](../ledger.md#repeated-reads) gets a stub.
        "dedup" = "'once'" => dedup: Dedup,
            Choice(&[("once", Dedup::Once), ("always", Dedup::Always), ("off", Dedup::Off)]);
        /// Sync each save to the disk.
        "sync" = "true" => sync: bool, Flag;
        /// `false` for a model without vision, and by default in [a host that loses pictures](../hosts.md#the-reply-budget).
        "images" = "true" => images: bool, Flag;
        /// List `agent` in the tools' schemas. It is accepted either way.
        "agent_argument" = "false" => agent_argument: bool, Flag;
        /// The budget of one reply, in estimated tokens. The least leaves room to say how to go on.
        "max_tokens" = "20000" => max_tokens: u64, AtLeast(100);
        /// The budget of one reply, in bytes. Until it is set, [a known host](../hosts.md#the-reply-budget) gets its own.
        "max_bytes" = "40000" => max_bytes: usize, AtLeast(300);
        /// How many files one agent's ledger remembers.
        "ledger_files" = "10000" => ledger_files: usize, AtLeast(1);
        /// How much of their content it keeps.
        "ledger_bytes" = "67108864" => ledger_bytes: usize, AtLeast(0);
        /// Whether a file with several names is [written in place](../saving.md#in-place).
        "hard_links" = "'auto'" => hard_links: HardLinks,
            Choice(&[("auto", HardLinks::Auto), ("keep", HardLinks::Keep), ("detach", HardLinks::Detach)]);
        /// Patterns of files that must keep their inode.
        "in_place" = "[]" => in_place: Patterns, Parsed(patterns);
        /// Patterns and their encodings, as in `{ "*.csv" = "shift_jis" }`. The longest matching pattern wins.
        "encodings" = "{}" => encodings: Vec<ForcedEncoding>, Parsed(encodings);
        /// Keep what is needed to [undo](../control.md#history). Without it, the command line's ledger keeps no content either.
        "history" = "true" => history: bool, Flag;
        /// How long a change is kept.
        "history_days" = "30" => history_days: i64, AtLeast(1);
        /// How much is kept for each root.
        "history_bytes" = "1073741824" => history_bytes: i64, AtLeast(0);
        /// Name the [skills](../control.md#skills) near a file.
        "skills" = "true" => skills: bool, Flag;
        /// Warn of [newly broken syntax](../listeners.md#the-syntax-check).
        "syntax_check" = "true" => syntax_check: bool, Flag;
        /// `"auto"`, or a list of [language servers](../listeners.md#language-servers).
        "lsp" = "[]" => lsp: Lsp, Parsed(lsp::read);
        /// Whether replies show [markers in place of secrets](../secrets.md).
        "secrets.hide" = "true" => hide_secrets: bool, Flag;
    }
    lists {
        /// [Rules](../control.md#rules) for what needs no approval. They add up over the sources.
        "allow" => |settings, value| rules(value, Rule::parse).map(|rules| settings.allow.extend(rules));
        /// Rules for what always needs it. They add up too.
        "ask" => |settings, value| {
            rules(value, Restriction::parse).map(|rules| settings.restrictions.ask.extend(rules))
        };
        /// Rules for what is refused. They add up too.
        "deny" => |settings, value| {
            rules(value, Restriction::parse).map(|rules| settings.restrictions.deny.extend(rules))
        };
        /// More patterns of files where [secrets](../secrets.md#shared-files) are refused. They add up too.
        "secrets.block" => |settings, value| {
            let patterns = RestrictionPatterns::parse(&pattern_lines(value)?);
            settings.restrictions.shared.push(patterns.map_err(|bad| format!("cannot be used, since {bad}"))?);
            Ok(())
        };
    }
}

impl Key {
    pub(super) fn default_value(&self) -> Value {
        parse_default(self.default)
    }
}

fn parse_default(text: &str) -> Value {
    text.parse().expect("a default is written in TOML")
}

/// Sets one key, and notes where its value came from.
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
