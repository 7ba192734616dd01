//! Replies that are failures, and what the caller can do about each.

use http::StatusCode;

use super::Exchange;
use crate::call::{Code, Failure, media};

impl Exchange<'_> {
    /// The failure that the reply's status means, with the upstream's own explanation.
    pub fn succeeded(&self) -> Result<(), Failure> {
        let status = self.reply.status;
        if status.is_success() || matches!(status, StatusCode::NOT_MODIFIED | StatusCode::SEE_OTHER) {
            return Ok(());
        }
        let (code, hint) = match status.as_u16() {
            300..400 => (Code::UpstreamError, "Redirects are followed only for reads, within the upstream's origin."),
            401 => (Code::AuthenticationFailed, "The gateway's credential was refused. Its owner must fix that."),
            403 => (Code::UpstreamError, "The gateway's upstream account may not do this."),
            404 | 410 => (Code::UpstreamError, "Check the path values. A list or a search gives valid ones."),
            413 => (Code::TooLarge, "Send less at once."),
            429 => (Code::RateLimited, "Wait before calling again."),
            400..500 => (Code::UpstreamError, "Mend the arguments as the body says; describe_operation lists them."),
            502..=504 => (Code::UpstreamUnavailable, "Try again later. Help and search still work."),
            _ => (Code::UpstreamError, "The fault is the upstream's."),
        };
        let mut failure = self.failure(code, format!("the upstream answered {status}")).hint(hint);
        if let Some(wait) = self.reply.retry_after() {
            failure = failure.with("retry_after_seconds", wait.as_secs());
        }
        Err(failure)
    }

    pub(super) fn unreadable(&self) -> Failure {
        self.failure(
            Code::UpstreamError,
            "the upstream's reply claims to be JSON, but is not valid or nests too deeply".into(),
        )
        .hint("A proxy may have answered in its place, or cut the reply short.")
    }

    fn failure(&self, code: Code, message: String) -> Failure {
        // An error page says all that it has to say in its title.
        let room = if media::essence(self.reply.content_type()) == "text/html" { 600 } else { 6000 };
        let details = self.summary(room.min(self.limits.result_bytes.saturating_sub(300)));
        Failure { details: Box::new(details), ..Failure::new(code, message) }
    }
}
