//! Standard input and output, with a record of the requests that are still unanswered.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorCode, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use serde_json::json;
use surefile::CancelToken;
use tokio::sync::{Notify, mpsc};

use crate::framing::{Answer, Frame, LONGEST_MESSAGE, Rejection, read_frame};
use crate::scheduler::{InputState, ReadInput};

/// After the input has ended, this is how often the server tests whether anyone still reads its output.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);

/// Clones share the streams, so that a failed handshake can be followed by another.
#[derive(Clone)]
pub(crate) struct Stdio(Arc<Shared>);

struct Shared {
    frames: tokio::sync::Mutex<mpsc::UnboundedReceiver<Frame>>,
    account: Mutex<Account>,
    answered: Notify,
    /// Wakes a wait for input when the output has broken.
    output_broken: Notify,
    client_gone: CancelToken,
}

#[derive(Default)]
struct Account {
    /// Messages that have arrived but have not been handed on.
    inbox: VecDeque<ClientJsonRpcMessage>,
    /// Each request that awaits its answer, with the batch that it came in.
    owed: HashMap<RequestId, Option<u64>>,
    /// The server's own requests that the client has not answered.
    asked: Vec<RequestId>,
    batches: HashMap<u64, Batch>,
    batch_count: u64,
    /// Whether the client began with `initialize`, as before 2026-07-28.
    is_legacy: bool,
}

#[derive(Default)]
struct Batch {
    answers: Vec<Vec<u8>>,
    owed: usize,
}

impl Stdio {
    /// Returns the transport, and the function that reads its input.
    pub(crate) fn open() -> (Self, ReadInput) {
        // Unbounded, so that input is read even while a write blocks. A client that sends all its requests
        // before it reads one answer would otherwise deadlock.
        let (sender, frames) = mpsc::unbounded_channel();
        let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
        let read = move || {
            let frame = read_frame(&mut input, LONGEST_MESSAGE).ok().flatten();
            match frame.map(|frame| sender.send(frame)) {
                Some(Ok(())) if input.buffer().trim_ascii().is_empty() => InputState::Empty,
                Some(Ok(())) => InputState::Buffered,
                _ => InputState::Ended,
            }
        };
        let shared = Shared {
            frames: frames.into(),
            account: Mutex::default(),
            answered: Notify::new(),
            output_broken: Notify::new(),
            client_gone: CancelToken::new(),
        };
        (Self(Arc::new(shared)), Box::new(read))
    }

    /// Whether a request is unanswered, or the server is about to end.
    pub(crate) fn is_in_progress(&self) -> bool {
        !self.account().owed.is_empty() || self.0.client_gone.is_cancelled()
    }

    /// A token that is cancelled once the output cannot be written, since no reply could then reach the client.
    pub(crate) fn client_gone(&self) -> CancelToken {
        self.0.client_gone.clone()
    }

    fn note_write(&self, written: &io::Result<()>) {
        if written.is_err() {
            self.0.client_gone.cancel();
            self.0.output_broken.notify_one();
        }
    }

    /// `None` once the input has ended or the client has gone.
    async fn next_frame(&self) -> Option<Frame> {
        if self.0.client_gone.is_cancelled() {
            return None;
        }
        let mut frames = self.0.frames.lock().await;
        tokio::select! {
            frame = frames.recv() => frame,
            () = self.0.output_broken.notified() => None,
        }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.0.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Request(request) = &message {
            self.account().asked.push(request.id.clone());
        }
        if let JsonRpcMessage::Notification(notification) = &message
            && let ServerNotification::CancelledNotification(cancelled) = &notification.notification
        {
            self.account().asked.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
        }
        let sent = serde_json::to_vec(&message)
            .map_err(io::Error::from)
            .and_then(|json| self.account().settle(answered_by(&message), Some(json)));
        self.note_write(&sent);
        self.0.answered.notify_one();
        std::future::ready(sent)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(message) = self.account().next() {
                return Some(message);
            }
            let Some(frame) = self.next_frame().await else { break };
            let written = self.account().enter(frame);
            self.note_write(&written);
        }
        // If `rmcp` learned of the end now, it would give the calls in progress only five seconds.
        while !self.account().owed.is_empty() {
            // A call that waits for the user would wait for ever.
            if let Some(id) = self.account().asked.pop() {
                return Some(ClientJsonRpcMessage::error(
                    rmcp::ErrorData::internal_error("the client has gone", None),
                    Some(id),
                ));
            }
            if tokio::time::timeout(PROBE_INTERVAL, self.0.answered.notified()).await.is_err() {
                // Only a write shows that the reader has gone. JSON allows a space before the next message.
                self.note_write(&write_now(b" "));
            }
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Account {
    fn enter(&mut self, frame: Frame) -> io::Result<()> {
        self.batch_count += 1;
        let number = frame.is_batch.then_some(self.batch_count);
        let mut batch = Batch::default();
        for item in frame.items {
            match item.and_then(|message| self.admit(message, number)) {
                Ok(is_owed) => batch.owed += usize::from(is_owed),
                Err(rejection) => batch.answers.push(self.answer_to(rejection)),
            }
        }
        match number {
            None => batch.answers.into_iter().try_for_each(write_line),
            Some(number) => self.hold_or_send(number, batch),
        }
    }

    /// Returns whether the message needs an answer.
    fn admit(&mut self, message: ClientJsonRpcMessage, batch: Option<u64>) -> Result<bool, Rejection> {
        let is_request = matches!(message, JsonRpcMessage::Request(_));
        if let JsonRpcMessage::Request(request) = &message {
            if self.owed.contains_key(&request.id) {
                let answer = Answer::Error(
                    ErrorCode::INVALID_REQUEST,
                    "a request with this id is still in progress".into(),
                );
                return Err(Rejection { id: json!(request.id), answer });
            }
            self.is_legacy |= matches!(request.request, ClientRequest::InitializeRequest(_));
            self.owed.insert(request.id.clone(), batch);
        }
        self.asked.retain(|id| Some(id) != answered_by(&message));
        self.inbox.push_back(message);
        Ok(is_request)
    }

    fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.inbox.pop_front()?;
        if let JsonRpcMessage::Notification(notification) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &notification.notification
        {
            let id = cancelled.params.request_id.as_ref();
            tracing::debug!(?id, "the client cancelled a request");
            if let Err(error) = self.settle(id, None) {
                tracing::warn!(%error, "could not answer the rest of a batch");
            }
        }
        Some(message)
    }

    /// Sends a message, or keeps it for its batch. A cancelled request is settled with no message.
    fn settle(&mut self, id: Option<&RequestId>, json: Option<Vec<u8>>) -> io::Result<()> {
        let number = id.and_then(|id| self.owed.remove(id)).flatten();
        let Some((number, mut batch)) = number.and_then(|number| self.batches.remove_entry(&number)) else {
            return json.map_or(Ok(()), write_line);
        };
        batch.answers.extend(json);
        batch.owed -= 1;
        self.hold_or_send(number, batch)
    }

    fn hold_or_send(&mut self, number: u64, batch: Batch) -> io::Result<()> {
        if batch.owed > 0 {
            self.batches.insert(number, batch);
        } else if !batch.answers.is_empty() {
            write_line([b"[", batch.answers.join(&b',').as_slice(), b"]"].concat())?;
        }
        Ok(())
    }

    fn answer_to(&self, Rejection { id, answer }: Rejection) -> Vec<u8> {
        let mut message = json!({"jsonrpc": "2.0", "id": id});
        match answer {
            Answer::Error(code, text) => message["error"] = json!({"code": code.0, "message": text}),
            Answer::Refusal(text) => {
                message["result"] = json!({"content": [{"type": "text", "text": text}], "isError": true});
                if !self.is_legacy {
                    message["result"]["resultType"] = "complete".into();
                }
            }
        }
        message.to_string().into_bytes()
    }
}

fn answered_by<Q, R, N>(message: &JsonRpcMessage<Q, R, N>) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}

fn write_line(mut json: Vec<u8>) -> io::Result<()> {
    json.push(b'\n');
    write_now(&json)
}

fn write_now(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(bytes)?;
    output.flush()
}
