//! surefile as an MCP server on standard input and output.
//!
//! **This crate is internal.** It changes without notice; run `surefile serve` instead.
//!
//! `rmcp` speaks the five revisions of the protocol. Around it, this crate sees to it that every request gets an
//! answer, whatever was sent, and that calls reach the library in the order in which they arrived.

mod caller;
mod elicitation;
pub mod framing;
mod handler;
mod hosts;
mod results;
mod roots;
mod scheduler;
mod transport;
mod unfailing;

use std::io;
use std::path::PathBuf;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use surefile::Workspace;
pub use surefile::host::ReplyLimits;

use crate::handler::Handler;
pub use crate::hosts::{Echo, HOSTS, Host, Pictures, reply_limits};
use crate::roots::ClientRoots;
use crate::scheduler::{HANDOVER_DELAY, Scheduler};
use crate::transport::Stdio;
use crate::unfailing::Unfailing;

/// Where the roots come from.
#[derive(Debug)]
pub enum RootSource {
    /// The workspace has them already.
    Given,
    /// The client's, if it has any.
    Client {
        /// The root to use otherwise.
        fallback: Option<PathBuf>,
    },
}

/// Serves until the input has ended and every request is answered, or until the client has gone. Returns whether there
/// ever was a root to work in.
pub fn serve(workspace: Workspace, roots: RootSource) -> io::Result<bool> {
    let client_roots = match roots {
        RootSource::Given => None,
        RootSource::Client { fallback } => Some(ClientRoots::new(workspace.clone(), fallback)),
    };
    let scheduler = Scheduler::default();
    let (transport, input) = Stdio::open();
    let handler =
        Handler::new(workspace.clone(), client_roots.clone(), transport.client_gone(), scheduler.clone());
    let stdio = transport.clone();
    let service = async move {
        loop {
            match Unfailing(handler.clone()).serve(transport.clone()).await {
                Ok(running) => return running.waiting().await.map(drop).map_err(io::Error::other),
                Err(
                    ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::TransportError { .. },
                ) => return Ok(()),
                // The client may yet begin properly.
                Err(error) => log(format_args!("{error}")),
            }
        }
    };
    scheduler.run(service, move || stdio.is_in_progress(), input, HANDOVER_DELAY)?;
    Ok(!workspace.roots().is_empty() || client_roots.is_some_and(|roots| roots.has_opened_any()))
}

/// Unlike `eprintln!`, this survives a closed standard error.
fn log(message: std::fmt::Arguments<'_>) {
    let _ = io::Write::write_fmt(&mut io::stderr(), format_args!("surefile: {message}\n"));
}
