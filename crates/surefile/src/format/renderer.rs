//! Having an image or a PDF decoded by a worker, so that the call can be cancelled and always ends.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use surefile_media::worker::{self, Channel, Request, Response};
use surefile_media::{Fault, Image, Limits};

use crate::api::call::Call;
use crate::base::cancel::Cancel;
use crate::base::refusal::{Problem, Refusal};

/// For one image or page.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

/// A worker for one call. A process is killed when this is dropped; a thread can only be left to finish.
pub(crate) struct Renderer<'a> {
    channel: Channel,
    process: Option<Child>,
    path: &'a Path,
    cancel: &'a Cancel,
}

impl<'a> Renderer<'a> {
    /// `path` is the file to name in a refusal.
    pub(crate) fn start(call: &Call<'a>, path: &'a Path) -> Result<Self, Refusal> {
        let started = match &call.workspace.renderer {
            Some((program, args)) => spawn(program, args).map(|(channel, process)| (channel, Some(process))),
            None => worker::on_thread().map(|channel| (channel, None)),
        };
        let (channel, process) =
            started.map_err(|error| Problem::Io { doing: "start the renderer for", path, error })?;
        Ok(Self { channel, process, path, cancel: call.cancel })
    }

    /// The refusal is for a worker that is gone; a [`Response::Failed`] leaves it usable.
    pub(crate) fn ask(&mut self, request: Request) -> Result<Response, Refusal> {
        let deadline = Instant::now() + PATIENCE;
        // If it is dead, that shows below.
        let _ = self.channel.requests.send(request);
        loop {
            self.cancel.check()?;
            match self.channel.responses.recv_timeout(POLL) {
                Ok(response) => return Ok(response),
                Err(RecvTimeoutError::Disconnected) => return Err(self.died()),
                Err(RecvTimeoutError::Timeout) if Instant::now() > deadline => {
                    return Err(Problem::RenderingTooSlow { path: self.path }.into());
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    pub(crate) fn image(
        &mut self,
        bytes: Vec<u8>,
        limits: Option<Limits>,
    ) -> Result<Result<Image, Fault>, Refusal> {
        match self.ask(Request::Image(bytes, limits))? {
            Response::Image(image) => Ok(Ok(image)),
            Response::Failed(fault) => Ok(Err(fault)),
            _ => Err(self.died()),
        }
    }

    pub(crate) fn died(&mut self) -> Refusal {
        // Exit status 2 is the command's for bad usage, here a release that speaks another protocol.
        let status =
            self.process.as_mut().and_then(|process| process.kill().and_then(|()| process.wait()).ok());
        match status.and_then(|status| status.code()) {
            Some(2) => Problem::WrongRenderer.into(),
            _ => Problem::RendererDied { path: self.path }.into(),
        }
    }
}

impl Drop for Renderer<'_> {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

fn spawn(program: &Path, args: &[OsString]) -> io::Result<(Channel, Child)> {
    let mut command = Command::new(program);
    let mut process = command
        .args(args)
        .args(["render", worker::PROTOCOL])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let pipes = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((worker::over_pipes(pipes.0, pipes.1)?, process))
}
