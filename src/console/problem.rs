//! A page that says why a request went no further.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use maud::html;

use super::{page, parts};
use crate::{
    call::{Code, Failure},
    store::StoreError,
    telemetry::metrics,
};

#[derive(Debug)]
pub(super) struct Problem {
    pub status: StatusCode,
    pub message: String,
    wait: Option<Duration>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), wait: None }
    }

    pub fn too_often(wait: Duration) -> Self {
        metrics::refusal("attempts");
        let message = format!("There have been too many attempts. Try again in {} seconds.", wait.as_secs());
        Self { status: StatusCode::TOO_MANY_REQUESTS, message, wait: Some(wait) }
    }
}

impl From<StoreError> for Problem {
    fn from(cause: StoreError) -> Self {
        tracing::error!(%cause, "a page cannot use the store");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "The gateway's database is not answering. Its log says why.")
    }
}

impl From<Problem> for Response {
    fn from(problem: Problem) -> Self {
        problem.into_response()
    }
}

pub(super) fn status_of(failure: &Failure) -> StatusCode {
    match failure.code {
        Code::Forbidden | Code::ProtectedValue | Code::WritesDisabled | Code::ApprovalRequired => StatusCode::FORBIDDEN,
        Code::PlanExpired => StatusCode::NOT_FOUND,
        Code::StalePlan | Code::AlreadyApplied => StatusCode::CONFLICT,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::UnknownOperation | Code::InvalidArguments | Code::InvalidReference | Code::TooLarge => {
            StatusCode::BAD_REQUEST
        }
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl From<Failure> for Problem {
    /// Its hint is left out, since that speaks to an agent.
    fn from(failure: Failure) -> Self {
        Self::new(status_of(&failure), parts::sentence(&failure))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or("Error");
        let body = html! { p.problem role="alert" { (parts::foreign(&self.message)) } p { a href="/console" { "Go to the console" } } };
        let wait = self.wait.map(|wait| [(header::RETRY_AFTER, wait.as_secs())]);
        (self.status, wait, page(title, None, body)).into_response()
    }
}
