//! The limits that an MCP host puts on calls and replies.

use surefile_text::Budget;

/// How a host treats one call and its reply. The default is a host that passes everything on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HostTerms {
    /// Replaces the default of `max_bytes`. A value that the user set wins.
    pub max_bytes: Option<usize>,
    /// The most lines in a reply.
    pub max_lines: Option<usize>,
    /// The most bytes in a refusal, if the host cuts those sooner.
    pub max_refusal_bytes: Option<usize>,
    /// Whether the reply is measured after it has been escaped as a JSON string.
    pub counts_escapes: bool,
    /// The bytes that are added to any reply on its way to the model.
    pub added_bytes: usize,
    /// Makes `images` default to false. A value that the user set wins.
    pub drops_pictures: bool,
    /// Whether the model may never see the reply. A repeated read then gets its text, not a stub.
    pub may_hide_reply: bool,
    /// Whether the host's sandbox is read-only. Every change then needs approval, whatever the settings allow.
    pub is_read_only: bool,
}

impl HostTerms {
    /// The room for a reply's own text, when all that reaches the model may have `max_bytes` and `max_tokens`.
    pub(crate) fn budget(&self, max_bytes: usize, max_tokens: u64) -> Budget {
        Budget::new(max_bytes.saturating_sub(self.added_bytes), max_tokens)
            .with_lines(self.max_lines)
            .with_error_bytes(self.max_refusal_bytes.unwrap_or(usize::MAX))
            .counting_escapes(self.counts_escapes)
    }
}
