//! The refusals of a read that asks for an outline or a symbol.

use std::path::Path;

use super::wording::quoted;
use super::{Code, Refusal, counted, display_path};

impl Refusal {
    /// For a text of `lines` lines that is too large to outline, or whose language is unknown.
    pub(crate) fn no_outline(path: &Path, lines: u64, is_too_large: bool) -> Self {
        let next_step =
            format!("It has {}: use grep, or read it with offset and limit.", counted(lines, "line"));
        let path = display_path(path);
        Self::new(if is_too_large {
            say!(TooLarge, "{path} is over 64 MiB, the limit for `outline` and `symbol`." => "{next_step}")
        } else {
            say!(BadArguments, "`outline` and `symbol` do not know the language of {path}." => "{next_step}")
        })
    }

    /// For a file that is read by `parts`, such as pages.
    pub(crate) fn no_outline_of_parts(path: &Path, parts: &str) -> Self {
        Self::new(say!(BadArguments,
            "{} is read by {parts}, so `outline` and `symbol` do not apply.", display_path(path)
            => "Use grep to find the {parts} that you need, or read it without them."))
    }

    pub(crate) fn no_such_symbol(path: &Path, symbol: &str, near: &[&str]) -> Self {
        let near = if near.is_empty() {
            String::new()
        } else {
            format!("Did you mean: {}? ", quoted(&near.join(", ")))
        };
        Self::new(say!(NotFound,
            "{} has no definition or heading `{}`.", display_path(path), quoted(symbol)
            => "{near}outline=true lists them all."))
    }
}
