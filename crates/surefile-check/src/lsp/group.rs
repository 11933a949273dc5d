//! Starting a server so that it and its children exit with surefile, even if surefile is killed.

use std::io;
use std::process::{Child, Command, Stdio};

use super::ServerConfig;

pub(super) use platform::{KillHandle, start};

fn command(program: impl AsRef<std::ffi::OsStr>, config: &ServerConfig, dir: &std::path::Path) -> Command {
    let mut command = Command::new(program);
    command.args(&config.arguments).current_dir(dir);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn kill(child: &mut Child) {
    if let Err(error) = child.kill().and_then(|()| child.wait()) {
        tracing::warn!(pid = child.id(), %error, "could not kill a process");
    }
}

/// A running server and its children.
pub(super) struct Group {
    pub(super) server: Child,
    /// Dropping this kills the server and its children.
    pub(super) kill_handle: Option<KillHandle>,
    /// The process that does the killing, if there is one. Wait for it after dropping `kill_handle`.
    pub(super) guard: Option<Child>,
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::CommandExt;
    use std::path::Path;

    use super::*;

    /// This script leads the server's process group, and kills the group when its own input closes. Linux's
    /// parent-death signal would not do:
    /// it does not reach a server's children, and other systems lack it.
    const GUARD: &str = "trap '' TERM HUP INT; read -r _; kill -s TERM 0; sleep 0.3; kill -s KILL 0";

    /// The guard script's standard input.
    pub(in crate::lsp) type KillHandle = std::process::ChildStdin;

    pub(in crate::lsp) fn start(config: &ServerConfig, dir: &Path) -> io::Result<Group> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD]).env_clear().current_dir("/").process_group(0);
        let guard = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut guard = guard.map_err(|error| io::Error::other(format!("/bin/sh: {error}")))?;

        let server = command(&config.program, config, dir).process_group(guard.id().cast_signed()).spawn();
        let server = server.inspect_err(|_| kill(&mut guard))?;
        Ok(Group { server, kill_handle: guard.stdin.take(), guard: Some(guard) })
    }
}

#[cfg(windows)]
mod platform {
    use std::os::windows::process::CommandExt;
    use std::path::{Path, PathBuf};

    use super::*;

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    /// A job object.
    pub(in crate::lsp) type KillHandle = std::os::windows::io::OwnedHandle;

    pub(in crate::lsp) fn start(config: &ServerConfig, dir: &Path) -> io::Result<Group> {
        let spawn = |program: &Path| command(program, config, dir).creation_flags(CREATE_NO_WINDOW).spawn();
        let program: &Path = config.program.as_ref();
        let mut server = match spawn(program) {
            // npm installs a `.cmd` script instead of a program, and only a shell looks for those.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                spawn(&script_for(program).ok_or(error)?)
            }
            other => other,
        }?;
        let job = surefile_windows::end_with_handle(&server).inspect_err(|_| kill(&mut server))?;
        Ok(Group { server, kill_handle: Some(job), guard: None })
    }

    #[allow(clippy::disallowed_methods, reason = "it is no file of the user's")]
    fn script_for(program: &Path) -> Option<PathBuf> {
        let paths = std::env::var_os("PATH")?;
        let mut scripts =
            std::env::split_paths(&paths).map(|dir| dir.join(program).with_added_extension("cmd"));
        scripts.find(|script| script.is_absolute() && script.is_file())
    }
}
