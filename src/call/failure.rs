//! The one shape of error that callers see.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    ConfigurationError,
    UnknownOperation,
    InvalidArguments,
    InvalidReference,
    Forbidden,
    ProtectedValue,
    WritesDisabled,
    ApprovalRequired,
    StalePlan,
    PlanExpired,
    AlreadyApplied,
    JournalFailure,
    AuthenticationFailed,
    TlsVerificationFailed,
    UpstreamError,
    UpstreamUnavailable,
    RateLimited,
    TooLarge,
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Why a call failed, and how to mend it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Further members of the error, such as the upstream's `status` and `body`.
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, details: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.into(), value.into());
        self
    }

    /// The result that reports it. One that ended a run says `run` and `outcome` where a success does.
    pub fn to_json(&self) -> Value {
        match (self.details.get("run"), self.details.get("outcome")) {
            (Some(run), Some(outcome)) => json!({"run": run, "outcome": outcome, "error": self}),
            _ => json!({"error": self}),
        }
    }
}
