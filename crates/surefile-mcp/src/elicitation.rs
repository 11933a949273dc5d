//! Putting a question to the user, in each revision's own way.
//!
//! Before 2026-07-28 the server sends a request while the call waits. From then on it may not: the call ends with
//! the question, and the client repeats it with the answer.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CancelledNotificationParam, ClientResult, ElicitRequest, InputRequest,
    InputRequiredResult, RequestId, ServerRequest,
};
use rmcp::service::{Peer, PeerRequestOptions, RequestContext};
use serde_json::{Value, json};
use surefile::{Answer, FileTools, Question};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

const REQUEST_KEY: &str = "approval";
const MOST_OPEN: usize = 256;

/// The questions that were put to a stateless client and not yet answered. A ticket cannot be guessed and is good
/// once, so an answer cannot be made up or replayed.
#[derive(Default)]
pub(crate) struct OpenQuestions(Mutex<VecDeque<Open>>);

struct Open {
    ticket: String,
    question_id: String,
    earlier: Answers,
}

/// By the id of their question. A call that reads several files may ask in several rounds.
type Answers = HashMap<String, Answer>;

/// Puts one call's questions to the user.
pub(crate) struct Line {
    questions: UnboundedReceiver<(Question, mpsc::Sender<Answer>)>,
    is_stateless: bool,
    /// The answers from this call's earlier rounds.
    answered: Answers,
    /// The question that this round must end with.
    pending: Option<Question>,
    open: Arc<OpenQuestions>,
}

impl Line {
    /// Gives the tools an approver, unless the client has no way to ask.
    pub(crate) fn connect(
        tools: &mut FileTools,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        is_stateless: bool,
        open: &Arc<OpenQuestions>,
    ) -> Self {
        let (sender, questions) = unbounded_channel();
        let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if elicitation.is_some_and(|ways| ways.form.is_some() || ways.url.is_none()) {
            *tools = tools.with_approver(move |question: &Question| {
                let (reply, answer) = mpsc::channel();
                if sender.send((question.clone(), reply)).is_err() {
                    tracing::debug!("a question was not asked: its call has ended");
                }
                answer.recv().unwrap_or(Answer::No(None))
            });
        }
        let response = request.input_responses.as_ref().and_then(|responses| responses.get(REQUEST_KEY));
        let answered = request.request_state.as_deref().zip(response).and_then(|(ticket, response)| {
            let Open { question_id, mut earlier, .. } = open.take(ticket)?;
            earlier.insert(question_id, answer_of(response));
            Some(earlier)
        });
        Self {
            questions,
            is_stateless,
            answered: answered.unwrap_or_default(),
            pending: None,
            open: open.clone(),
        }
    }

    /// Answers the call's questions for as long as it runs.
    pub(crate) async fn serve(&mut self, context: &RequestContext<RoleServer>) -> std::convert::Infallible {
        while let Some((question, reply)) = self.questions.recv().await {
            let answer = match self.answered.get(question.id()) {
                _ if !self.is_stateless => ask_now(&question, &context.peer).await,
                Some(answer) => answer.clone(),
                None => {
                    self.pending.get_or_insert(question);
                    Answer::No(None)
                }
            };
            if reply.send(answer).is_err() {
                tracing::debug!("an answer was dropped: its call has ended");
            }
        }
        std::future::pending().await
    }

    /// What to send instead of the call's reply, if it was only stopped to ask.
    pub(crate) fn into_question(self) -> Option<InputRequiredResult> {
        let question = self.pending?;
        let requests = [(REQUEST_KEY.to_owned(), InputRequest::Elicitation(request_for(&question)?))].into();
        Some(InputRequiredResult::new(Some(requests), Some(self.open.add(&question, self.answered))))
    }
}

impl OpenQuestions {
    fn add(&self, question: &Question, earlier: Answers) -> String {
        let ticket =
            [(); 2].map(|()| format!("{:016x}", RandomState::new().hash_one(question.id()))).concat();
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.push_front(Open { ticket: ticket.clone(), question_id: question.id().into(), earlier });
        open.truncate(MOST_OPEN);
        ticket
    }

    fn take(&self, ticket: &str) -> Option<Open> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = open.iter().position(|open| open.ticket == ticket)?;
        open.remove(index)
    }
}

/// A question that the client is showing. If the call ends first, dropping this tells the client to close it.
struct Showing {
    peer: Peer<RoleServer>,
    /// `None` once it has been answered.
    id: Option<RequestId>,
}

impl Drop for Showing {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            let peer = self.peer.clone();
            let notice = CancelledNotificationParam::new(Some(id), Some("the call was cancelled".into()));
            tokio::spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

async fn ask_now(question: &Question, peer: &Peer<RoleServer>) -> Answer {
    let Some(request) = request_for(question).map(ServerRequest::ElicitRequest) else {
        return Answer::Dismissed;
    };
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Answer::Dismissed;
    };
    let mut showing = Showing { peer: peer.clone(), id: Some(sent.id.clone()) };
    let response = sent.await_response().await;
    showing.id = None;
    match response {
        Ok(result @ ClientResult::ElicitResult(_)) => answer_of(&json!(result)),
        _ => Answer::Dismissed,
    }
}

fn request_for(question: &Question) -> Option<ElicitRequest> {
    let decisions: &[&str] =
        if question.offers_always() { &["once", "always", "no"] } else { &["once", "no"] };
    // `decision` has no default, which a host would send along with a reason that the user meant as a no.
    let fields = json!({
        "decision": {"type": "string", "title": "Allow", "enum": decisions},
        "reason": {"type": "string", "title": "If not, why", "description": "The agent is told this."},
    });
    let params = json!({"mode": "form", "message": question.to_string(), "requestedSchema": {"type": "object", "properties": fields}});
    serde_json::from_value(params).map(ElicitRequest::new).ok()
}

/// An `accept` is a yes if its decision says so, or if its form is blank.
fn answer_of(result: &Value) -> Answer {
    let form = &result["content"];
    let text = |name: &str| form[name].as_str().map(str::trim);
    let is_blank = |name: &str| form[name].is_null() || text(name) == Some("");
    let reason = text("reason").filter(|reason| !reason.is_empty()).map(String::from);
    if result["action"] != "accept" {
        // A host that has nobody to ask answers `cancel` or `decline` by itself.
        let has_answered = reason.is_some() || text("decision") == Some("no");
        return if has_answered { Answer::No(reason) } else { Answer::Dismissed };
    }
    match text("decision") {
        Some("once") => Answer::Once,
        Some("always") => Answer::Always,
        _ if (form.is_null() || form.is_object()) && is_blank("decision") && is_blank("reason") => {
            Answer::Once
        }
        _ => Answer::No(reason),
    }
}
