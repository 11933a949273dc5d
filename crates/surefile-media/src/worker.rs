//! Decoding on another thread, or in another process so that a crash or a huge allocation cannot harm the caller.
//!
//! Between processes, a message is a line of JSON that ends with a length, and then that many bytes.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[cfg(feature = "documents")]
pub use crate::document::DocumentEdit;
use crate::image::OpenImage;
use crate::{Fault, Image, Limits, Page, Region};

/// The parent passes this version to the worker process, since both must be the same release.
pub const PROTOCOL: &str = env!("CARGO_PKG_VERSION");
/// The PDF parser recurses into nested objects. Only the part of the stack that is used takes memory.
const STACK: usize = 64 << 20;

/// What a worker is asked. Each request has one [`Response`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Decode an image file, and make a picture if there are limits for one. Without limits, the image stays open.
    Image(#[serde(skip)] Vec<u8>, Option<Limits>),
    /// Make a picture of a region of the open image. `None` is all of the image, and closes it.
    Picture(Option<Region>, Limits),
    /// Open a PDF. Every later request is for one of its pages.
    OpenPdf(#[serde(skip)] Vec<u8>),
    /// Read the page with this index, from 0.
    Page(usize, Option<Limits>),
    /// Extract the text of a document, which has this file name.
    #[cfg(feature = "documents")]
    Document(#[serde(skip)] Vec<u8>, String),
    /// Set cells of an xlsx.
    #[cfg(feature = "documents")]
    SetCells(#[serde(skip)] Vec<u8>, Vec<surefile_documents::CellChange>),
    /// Make replacements in the text of a docx or a pptx.
    #[cfg(feature = "documents")]
    EditDocument(#[serde(skip)] Vec<u8>, DocumentEdit),
}

/// What a worker answers.
#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    /// The image.
    Image(Image),
    /// The PDF is open, and has this many pages.
    Opened(usize),
    /// The page.
    Page(Page),
    /// A document's text, its kind, and the rest of its content.
    #[cfg(feature = "documents")]
    Document(#[serde(skip)] Vec<u8>, surefile_documents::Kind, surefile_documents::Content),
    /// The document cannot be read.
    #[cfg(feature = "documents")]
    BadDocument(surefile_documents::Error),
    /// The workbook's new bytes, and the rest of the result.
    #[cfg(feature = "documents")]
    CellsSet(#[serde(skip)] Vec<u8>, surefile_documents::CellsSet),
    /// No cell was set.
    #[cfg(feature = "documents")]
    BadCell(surefile_documents::CellError),
    /// The new bytes of an edited document.
    EditedDocument(#[serde(skip)] Vec<u8>),
    /// The document cannot be edited in this way.
    #[cfg(feature = "documents")]
    BadEdit(surefile_documents::EditError),
    /// The file is no document. It may be a plain archive, or text.
    NoDocument,
    /// The file cannot be decoded.
    Failed(Fault),
}

/// The channels to and from a worker. If it dies, `responses` disconnects. It exits when `requests` is dropped.
#[derive(Debug)]
pub struct Channel {
    /// To the worker.
    pub requests: Sender<Request>,
    /// From it.
    pub responses: Receiver<Response>,
}

/// Starts a worker on a thread of this process.
pub fn on_thread() -> io::Result<Channel> {
    spawn(STACK, |requests, responses| {
        let mut open = None;
        while let Ok(request) = requests.recv() {
            let response = match request {
                Request::Image(bytes, limits) => match (OpenImage::new(bytes), limits) {
                    (Ok(image), Some(limits)) => Response::Image(image.into_whole(limits)),
                    (Ok(image), None) => Response::Image(open.insert(image).describe()),
                    (Err(fault), _) => Response::Failed(fault),
                },
                Request::Picture(None, limits) if let Some(image) = open.take() => {
                    Response::Image(image.into_whole(limits))
                }
                Request::Picture(Some(region), limits) if let Some(image) = &mut open => {
                    Response::Image(image.part(region, limits))
                }
                #[cfg(feature = "documents")]
                Request::Document(bytes, name) => {
                    crate::document::read(&bytes, &name).unwrap_or_else(Response::BadDocument)
                }
                #[cfg(feature = "documents")]
                Request::SetCells(bytes, changes) => match surefile_documents::set_cells(&bytes, &changes) {
                    Ok(mut set) => Response::CellsSet(std::mem::take(&mut set.bytes), set),
                    Err(error) => Response::BadCell(error),
                },
                #[cfg(feature = "documents")]
                Request::EditDocument(bytes, edit) => {
                    edit.apply(&bytes).map_or_else(Response::BadEdit, Response::EditedDocument)
                }
                #[cfg(feature = "pdf")]
                Request::OpenPdf(bytes) => return crate::pdf::serve(bytes, &requests, &responses),
                _ => Response::Failed(Fault::Unsupported("this build has no PDF support".into())),
            };
            if responses.send(response).is_err() {
                return tracing::debug!("a decoded image was dropped: its call has ended");
            }
        }
    })
}

/// Connects to a process that runs [`serve`], through its standard input and output.
pub fn over_pipes(
    mut to: impl Write + Send + 'static,
    from: impl Read + Send + 'static,
) -> io::Result<Channel> {
    spawn(256 << 10, move |requests, responses| {
        let mut from = io::BufReader::new(from);
        let outcome = requests.iter().try_for_each(|request| {
            send(&mut to, request)?;
            responses.send(receive(&mut from)?).map_err(io::Error::other)
        });
        if let Err(error) = outcome {
            tracing::debug!(kind = ?error.kind(), "the connection to the worker process has ended");
        }
    })
}

/// The other end of [`over_pipes`]. It returns when its input ends, even in the midst of a page, or the worker dies.
pub fn serve(input: impl Read + Send + 'static, mut output: impl Write + Send + 'static) -> io::Result<()> {
    let Channel { requests, responses } = on_thread()?;
    let (input_ended, ended) = mpsc::channel();
    let worker_died = input_ended.clone();
    std::thread::Builder::new().spawn(move || {
        let mut input = io::BufReader::new(input);
        while receive(&mut input).is_ok_and(|request| requests.send(request).is_ok()) {}
        input_ended.send(())
    })?;
    std::thread::Builder::new().spawn(move || {
        if let Err(error) = responses.iter().try_for_each(|response| send(&mut output, response)) {
            tracing::debug!(%error, "the worker could not send a response");
        }
        worker_died.send(())
    })?;
    ended.recv().map_err(io::Error::other)
}

fn spawn(
    stack: usize,
    work: impl FnOnce(Receiver<Request>, Sender<Response>) + Send + 'static,
) -> io::Result<Channel> {
    let ((requests, inbox), (outbox, responses)) = (mpsc::channel(), mpsc::channel());
    std::thread::Builder::new()
        .name("surefile-media".into())
        .stack_size(stack)
        .spawn(move || work(inbox, outbox))?;
    Ok(Channel { requests, responses })
}

trait Message: Serialize + DeserializeOwned {
    /// The bytes that travel beside the JSON.
    fn payload(&mut self) -> Option<&mut Vec<u8>>;
}

impl Message for Request {
    fn payload(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Image(bytes, _) | Self::OpenPdf(bytes) => Some(bytes),
            #[cfg(feature = "documents")]
            Self::Document(bytes, _) | Self::SetCells(bytes, _) | Self::EditDocument(bytes, _) => Some(bytes),
            Self::Page(..) | Self::Picture(..) => None,
        }
    }
}

impl Message for Response {
    fn payload(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Image(Image { picture, .. }) | Self::Page(Page { picture, .. }) => {
                picture.as_mut().map(|picture| &mut picture.data)
            }
            #[cfg(feature = "documents")]
            Self::Document(bytes, ..) | Self::CellsSet(bytes, _) => Some(bytes),
            Self::EditedDocument(bytes) => Some(bytes),
            _ => None,
        }
    }
}

fn send(output: &mut impl Write, mut message: impl Message) -> io::Result<()> {
    let payload = message.payload().map(std::mem::take).unwrap_or_default();
    let mut line = serde_json::to_vec(&(message, payload.len()))?;
    line.push(b'\n');
    output.write_all(&line)?;
    output.write_all(&payload)?;
    output.flush()
}

fn receive<M: Message>(input: &mut impl BufRead) -> io::Result<M> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    let (mut message, len): (M, usize) = serde_json::from_slice(&line)?;
    if let Some(payload) = message.payload() {
        payload.try_reserve_exact(len).map_err(io::Error::other)?;
        if input.take(len as u64).read_to_end(payload)? < len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(message)
}
