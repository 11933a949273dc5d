//! A service that answers even when its handler panics. `rmcp` would leave the client waiting.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use rmcp::model::{ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerResult};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, Service};

pub(crate) struct Unfailing<S>(pub(crate) S);

impl<S: Service<RoleServer>> Service<RoleServer> for Unfailing<S> {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        without_panic(self.0.handle_request(request, context)).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.0.supported_protocol_versions()
    }
}

async fn without_panic<T>(work: impl Future<Output = Result<T, ErrorData>>) -> Result<T, ErrorData> {
    let failed = |_| {
        Err(ErrorData::internal_error(
            "surefile failed inside this request, which is a bug in surefile",
            None,
        ))
    };
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_an_error() {
        let outcome: Result<(), _> = without_panic(async { panic!("on purpose") }).await;
        assert_eq!(outcome.unwrap_err().code, rmcp::model::ErrorCode::INTERNAL_ERROR);
    }
}
