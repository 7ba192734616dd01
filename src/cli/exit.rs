//! How a command's failure is reported: a message on stderr, and an exit code that a script can act on.

use std::process::ExitCode;

use super::output;
use crate::call::{Code, Failure};

const FAILED: u8 = 1;
/// The code that clap also exits with.
const WRONG_USE: u8 = 2;
const REFUSED: u8 = 3;
const TRY_LATER: u8 = 4;
const STALE: u8 = 5;
const PARTIAL: u8 = 6;
const INDETERMINATE: u8 = 7;

/// A fault in the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUse(pub String);

pub fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    output::note(format_args!("error: {error:#}"));
    let Some(failure) = error.downcast_ref::<Failure>() else {
        return if error.is::<WrongUse>() { WRONG_USE } else { FAILED }.into();
    };
    if let Some(hint) = &failure.hint {
        output::note(format_args!("hint: {hint}"));
    }
    let outcome = failure.details.get("outcome").and_then(|outcome| outcome.as_str());
    ExitCode::from(match failure.code {
        _ if outcome == Some("indeterminate") => INDETERMINATE,
        _ if outcome == Some("partial") => PARTIAL,
        Code::StalePlan | Code::PlanExpired => STALE,
        Code::UnknownOperation | Code::InvalidArguments | Code::InvalidReference => WRONG_USE,
        Code::Forbidden | Code::ProtectedValue | Code::WritesDisabled | Code::AuthenticationFailed => REFUSED,
        Code::UpstreamUnavailable | Code::RateLimited | Code::ApprovalRequired => TRY_LATER,
        _ => FAILED,
    })
}
