//! The hosts that surefile knows by name, and what each of them passes on to its model.
//!
//! A line that a host cuts from a reply would still count as seen. So each limit here is below the point where the host
//! begins to cut. The table in `docs/hosts.md` is generated from [`HOSTS`].

use surefile::Workspace;
use surefile::host::{HostTerms, ReplyLimits};

/// One row of the table of hosts.
#[derive(Debug)]
pub struct Host {
    /// What people call it.
    pub name: &'static str,
    /// Its `clientInfo.name` begins with one of these.
    pub client_names: &'static [&'static str],
    /// What it does to a long result, in words for the manual.
    pub cuts: &'static str,
    /// The most bytes in a reply, unless the user has set `max_bytes`.
    pub max_bytes: usize,
    /// The most lines in a reply.
    pub max_lines: Option<usize>,
    /// The most bytes in a refusal, if it cuts those sooner.
    pub max_refusal_bytes: Option<usize>,
    /// Whether it measures a result as escaped JSON.
    pub counts_escapes: bool,
    /// How it wraps a refusal, if it does.
    pub echo: Option<Echo>,
    /// Whether its model gets pictures.
    pub pictures: Pictures,
    /// Where these facts come from, in words for the manual.
    pub basis: &'static str,
}

/// A host's message for a failed call: the call's arguments and then the result, both as JSON, within one limit.
#[derive(Clone, Copy, Debug)]
pub struct Echo {
    /// How many times the refusal appears in it.
    pub copies: usize,
    /// If the message has more characters than this, the model gets only its start, without the refusal.
    pub hides_refusal_over: Option<usize>,
}

/// Whether a host gives its model a picture as a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pictures {
    /// It does.
    Shown,
    /// It drops the picture, or passes its base64 on as text.
    Lost,
    /// Nobody has checked, so pictures are sent.
    Unchecked,
}

/// The defaults for a row.
const USUAL: Host = Host {
    name: "",
    client_names: &[],
    cuts: "",
    max_bytes: 40_000,
    max_lines: None,
    max_refusal_bytes: None,
    counts_escapes: false,
    echo: None,
    pictures: Pictures::Shown,
    basis: "",
};

/// Every host that is known by name.
pub const HOSTS: &[Host] = &[
    Host {
        name: "Codex",
        client_names: &["codex-mcp-client"],
        cuts: "Cuts the middle at 11,964 bytes for a model that it does not know, at 47,964 for others, and at 40,000 \
               for all that one script prints",
        max_bytes: 9_000,
        basis: "Run: 0.177",
        ..USUAL
    },
    Host {
        name: "Gemini CLI",
        client_names: &["gemini-cli-mcp-client"],
        cuts: "Cuts the middle at 39,959 characters",
        max_bytes: 36_000,
        echo: Some(Echo { copies: 1, hides_refusal_over: None }),
        basis: "Run: 0.72",
        ..USUAL
    },
    Host {
        name: "Qwen Code",
        client_names: &["qwen-cli-mcp-client"],
        cuts: "Over 28,000 characters, shows a preview of 2,000",
        max_bytes: 24_000,
        echo: Some(Echo { copies: 2, hides_refusal_over: Some(28_000) }),
        basis: "Run: 0.24",
        ..USUAL
    },
    Host {
        name: "opencode",
        client_names: &["opencode"],
        cuts: "Cuts the end at 51,200 bytes or 2,000 lines",
        // The margin is for a closing notice, which is never left out.
        max_lines: Some(1_995),
        basis: "Run: 1.19 and 2.2",
        ..USUAL
    },
    Host {
        name: "Cline",
        client_names: &["@cline/core", "Cline"],
        cuts: "Cuts the middle at 8,000 characters of the result as JSON",
        max_bytes: 7_500,
        counts_escapes: true,
        pictures: Pictures::Lost,
        basis: "Run: its command, 3.0. Read: its extension's source",
        ..USUAL
    },
    Host {
        name: "VS Code",
        // Each build of it gives its own product name.
        client_names: &["Visual Studio Code", "Code - OSS", "VSCodium", "code-server"],
        cuts: "Over 8,192 characters, shows only the path of a file that holds the result",
        max_bytes: 8_000,
        basis: "Read: its source",
        ..USUAL
    },
    Host { name: "Zed", client_names: &["Zed"], cuts: "Nothing", basis: "Read: its source", ..USUAL },
    Host {
        name: "goose",
        client_names: &["goose"],
        cuts: "Over 200,000 characters, puts the result in a file",
        basis: "Read: its source",
        ..USUAL
    },
    Host {
        name: "Continue",
        client_names: &["continue-"],
        cuts: "Nothing",
        pictures: Pictures::Lost,
        basis: "Read: its source",
        ..USUAL
    },
    Host {
        name: "Claude Code",
        client_names: &["claude-code"],
        cuts: "Cuts at 50,000 characters or 25,000 tokens, and an error at about 11,000 characters",
        max_refusal_bytes: Some(10_000),
        basis: "Read: its documentation",
        ..USUAL
    },
    Host {
        name: "Claude Desktop",
        client_names: &["claude-ai"],
        cuts: "Cuts at about 150,000 characters",
        pictures: Pictures::Unchecked,
        basis: "Read: quotations of its documentation, and users' logs",
        ..USUAL
    },
    Host {
        name: "Cursor",
        client_names: &["cursor-vscode"],
        cuts: "Not known",
        max_bytes: 8_000,
        pictures: Pictures::Unchecked,
        basis: "Only its name is known",
        ..USUAL
    },
    Host {
        name: "Windsurf",
        client_names: &["Windsurf", "windsurf-client"],
        cuts: "Not known",
        max_bytes: 8_000,
        pictures: Pictures::Unchecked,
        basis: "Only its name is known",
        ..USUAL
    },
    Host {
        name: "GitHub Copilot CLI",
        client_names: &["github-copilot-developer"],
        cuts: "Cuts at 10 or 20 KB",
        max_bytes: 8_000,
        pictures: Pictures::Unchecked,
        basis: "Read: users' reports",
        ..USUAL
    },
];

impl Host {
    /// Looks a `clientInfo.name` up in [`HOSTS`].
    pub fn named(client_name: &str) -> Option<&'static Self> {
        HOSTS.iter().find(|host| host.client_names.iter().any(|start| client_name.starts_with(start)))
    }

    /// The terms that hold for all of its calls.
    pub(crate) fn terms(&self) -> HostTerms {
        HostTerms {
            max_bytes: Some(self.max_bytes),
            max_lines: self.max_lines,
            max_refusal_bytes: self.max_refusal_bytes,
            counts_escapes: self.counts_escapes,
            drops_pictures: self.pictures == Pictures::Lost,
            ..HostTerms::default()
        }
    }
}

/// The limits in force when a client of this name is served from `workspace`: the host's, or the user's own settings
/// where those win.
pub fn reply_limits(workspace: &Workspace, client_name: &str) -> ReplyLimits {
    let terms = Host::named(client_name).map(Host::terms).unwrap_or_default();
    workspace.tools().with_host_terms(terms).reply_limits()
}
