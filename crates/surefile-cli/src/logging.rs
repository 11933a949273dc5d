//! The diagnostic log, which `SUREFILE_LOG` turns on.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::output;

/// Sends surefile's log to standard error if `SUREFILE_LOG` is set. Only the first call has an effect.
pub fn init_logging() {
    let Some(value) = std::env::var_os("SUREFILE_LOG") else { return };
    let level = match value.to_string_lossy().trim() {
        "" | "0" | "false" => return,
        // As a number, 1 would mean errors only. People write it to mean "on".
        "1" => LevelFilter::DEBUG,
        name => name.parse().unwrap_or(LevelFilter::DEBUG),
    };
    // Other crates' events are never logged. rmcp's contain whole messages, and so the content of files.
    let only_surefile = Targets::new().with_target("surefile", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(|| LogWriter);
    let subscriber = tracing_subscriber::registry().with(only_surefile).with(lines);
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        let (version, os) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        tracing::info!(version, os, pid = std::process::id(), "surefile started");
    }
}

/// Writes each event as one line, in which a file's name can neither start another line nor control the terminal.
struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        output::to_stderr(&surefile_text::names::escaped(String::from_utf8_lossy(event).trim_end(), &[]));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
