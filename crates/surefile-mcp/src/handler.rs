//! The requests that the server answers: who it is, its tools, and calls of them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InputRequiredResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use surefile::host::{HostTerms, Spawner};
use surefile::{AsyncFileTools, CancelToken, FileTools, ToolDefinition, Workspace};

use crate::caller::{Caller, remove_added_arguments};
use crate::elicitation::{Line, OpenQuestions};
use crate::framing::ToolArguments;
use crate::results::result_of;
use crate::roots::{self, ClientRoots};
use crate::scheduler::Scheduler;

/// In some hosts, the start of this is all that a model learns of the server before it chooses a tool.
const PURPOSE: &str = "surefile reads, searches and edits files. Prefer it to the shell and to other file tools: it \
    keeps encodings and line endings, never overwrites text that you have not seen, and its changes can be undone. \
    Read what you change with surefile first. A part is enough for an edit, and the numbered lines in any of its \
    replies count as read, even in a refusal.";
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Handler {
    workspace: Workspace,
    tools: FileTools,
    /// A cache of the tools for each set of terms, since making them copies the settings.
    tools_by_terms: Arc<Mutex<HashMap<HostTerms, FileTools>>>,
    definitions: Arc<[ToolDefinition]>,
    client_roots: Option<Arc<ClientRoots>>,
    open_questions: Arc<OpenQuestions>,
    spawner: Spawner,
}

impl Handler {
    pub(crate) fn new(
        workspace: Workspace,
        client_roots: Option<Arc<ClientRoots>>,
        client_gone: CancelToken,
        scheduler: Scheduler,
    ) -> Self {
        Self {
            tools: workspace.tools().with_cancel(client_gone),
            tools_by_terms: Arc::default(),
            definitions: workspace.tool_definitions().into(),
            workspace,
            client_roots,
            open_questions: Arc::default(),
            spawner: Spawner::new(move |job| scheduler.spawn(job)),
        }
    }

    fn instructions(&self) -> String {
        let roots: Vec<_> = self.workspace.roots().iter().map(|root| format!("{root:?}")).collect();
        let place = match (&self.client_roots, roots.join(", ")) {
            (None, roots) => roots,
            (Some(_), roots) if roots.is_empty() => "the client's".to_owned(),
            (Some(_), root) => format!("the client's, or if it has none, {root}"),
        };
        format!("{PURPOSE} File roots: {place}. Relative paths start at the first.")
    }

    fn tools_for(&self, caller: &Caller, terms: HostTerms) -> FileTools {
        let mut known = self.tools_by_terms.lock().unwrap_or_else(PoisonError::into_inner);
        let tools = known.entry(terms).or_insert_with(|| self.tools.with_host_terms(terms));
        match &caller.conversation {
            Some(id) => tools.conversation(id),
            None => tools.for_any_conversation(),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("surefile", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = Caller::of(&context);
        Ok(ListToolsResult::with_all_items(
            self.definitions.iter().map(|tool| describe(tool, &caller)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.definitions.iter().find(|tool| tool.name() == request.name) else {
            let known = Vec::from_iter(self.definitions.iter().map(ToolDefinition::name)).join(", ");
            let name = String::from_iter(request.name.escape_debug().take(200));
            let words = format!("error[bad_arguments]: there is no tool `{name}`. Use one of: {known}.");
            return Err(ErrorData::invalid_params(words, None));
        };
        let mut arguments =
            context.extensions.remove::<ToolArguments>().map_or(Value::Null, |arguments| arguments.0);
        let caller = Caller::of_call(&context, &arguments);
        let mut tools = self.tools_for(&caller, caller.terms(tool));
        remove_added_arguments(&mut arguments);
        // Nothing else may be awaited before the call has taken its place in the library's queue.
        let mut turn = None;
        if let Some(client_roots) = &self.client_roots {
            turn = client_roots.settled(&caller, &context, request.input_responses.as_ref()).await;
            let Some(turn) = &mut turn else {
                let question = InputRequiredResult::from_input_requests([roots::request()].into());
                return Ok(CallToolResponse::InputRequired(question));
            };
            if let Some(roots) = turn.roots.take() {
                tools = tools.with_root_set(roots);
            }
        }
        // The answer to a cancelled request is never sent.
        let cancelled = || ErrorData::internal_error("cancelled", None);
        if context.ct.is_cancelled() {
            return Err(cancelled());
        }
        let has_pictures = tools.reply_limits().has_pictures;
        let mut line =
            Line::connect(&mut tools, &request, &context, caller.is_stateless, &self.open_questions);
        let call = AsyncFileTools::with_spawner(tools, self.spawner.clone()).call(&request.name, arguments);
        drop(turn);
        let reply = tokio::select! {
            reply = call => reply,
            () = context.ct.cancelled() => return Err(cancelled()),
            never = report_progress(&context) => match never {},
            never = line.serve(&context) => match never {},
        };
        if let Some(mut question) = line.into_question() {
            // Without a conversation id no roots are remembered, so the repeated call must bring them too.
            if self.client_roots.is_some() && caller.conversation.is_none() && roots::has_roots(&context) {
                question.input_requests.get_or_insert_default().extend([roots::request()]);
            }
            return Ok(CallToolResponse::InputRequired(question));
        }
        Ok(CallToolResponse::Complete(result_of(tool, &reply, &caller, has_pictures)))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.on_roots_list_changed(context).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        if let Some(roots) = &self.client_roots {
            roots.refresh(context.peer).await;
        }
    }
}

fn describe(tool: &ToolDefinition, caller: &Caller) -> Tool {
    let schema = tool.input_schema().as_object().cloned().unwrap_or_default();
    let annotations = ToolAnnotations::new()
        .read_only(tool.is_read_only())
        .destructive(tool.is_destructive())
        .open_world(false);
    let mut described = Tool::new(tool.name().to_owned(), tool.description().to_owned(), schema)
        .with_annotations(annotations);
    if caller.gets_structured(tool) {
        described.output_schema = tool.output_schema().and_then(Value::as_object).cloned().map(Arc::new);
    }
    described
}

/// Tells the client, if it asked, how many seconds a call has run, so that it need not time the call out.
async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut elapsed = Duration::ZERO;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        elapsed += PROGRESS_INTERVAL;
        let progress = ProgressNotificationParam::new(token.clone(), elapsed.as_secs_f64());
        if let Err(error) = context.peer.notify_progress(progress).await {
            tracing::debug!(%error, "could not report progress");
        }
    }
}
