//! Decoding in a worker, so that a bad file cannot crash or hang the caller, and the call can be cancelled.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use surefile_media::worker::{self, Channel, Request, Response};
use surefile_media::{Fault, Image, Limits, Picture, Region};

use super::{Formats, Source};
use crate::base::cancel::Cancel;
use crate::base::refusal::{Problem, Refusal};

/// For one image, page or document.
const DECODE_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

/// A worker for one call. A process is killed when this is dropped; a thread can only be left to finish.
pub(super) struct Renderer<'a> {
    channel: Channel,
    process: Option<Child>,
    path: &'a Path,
    cancel: &'a Cancel,
}

impl<'a> Renderer<'a> {
    pub(super) fn start(source: &Source<'a>) -> Result<Self, Refusal> {
        Self::start_for(source.formats, source.path())
    }

    pub(super) fn start_for(formats: Formats<'a>, path: &'a Path) -> Result<Self, Refusal> {
        let started = match formats.renderer {
            Some((program, args)) => spawn(program, args).map(|(channel, process)| (channel, Some(process))),
            None => worker::on_thread().map(|channel| (channel, None)),
        };
        let (channel, process) =
            started.map_err(|error| Problem::Io { doing: "start the renderer for", path, error })?;
        Ok(Self { channel, process, path, cancel: formats.cancel })
    }

    /// Sends a request and waits for its answer. After a refusal the worker is gone, but after a
    /// [`Response::Failed`] it can still be used.
    pub(super) fn ask(&mut self, request: Request) -> Result<Response, Refusal> {
        let deadline = Instant::now() + DECODE_TIMEOUT;
        self.channel.requests.send(request).map_err(|_| self.died())?;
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

    pub(super) fn image(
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

    /// A picture of the image that was last decoded without limits. See [`Request::Picture`].
    pub(super) fn picture(
        &mut self,
        region: Option<Region>,
        limits: Limits,
    ) -> Result<Option<Picture>, Refusal> {
        match self.ask(Request::Picture(region, limits))? {
            Response::Image(image) => Ok(image.picture),
            _ => Err(self.died()),
        }
    }

    pub(super) fn died(&mut self) -> Refusal {
        // Exit status 2 means bad usage. Here that is a release of the command that speaks another protocol.
        let status =
            self.process.as_mut().and_then(|process| process.kill().and_then(|()| process.wait()).ok());
        tracing::warn!(path = ?self.path, ?status, "the renderer died");
        match status.and_then(|status| status.code()) {
            Some(2) => Problem::WrongRenderer.into(),
            _ => Problem::RendererDied { path: self.path }.into(),
        }
    }
}

impl Drop for Renderer<'_> {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process
            && let Err(error) = process.kill().and_then(|()| process.wait())
        {
            tracing::warn!(%error, "the renderer could not be stopped");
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
