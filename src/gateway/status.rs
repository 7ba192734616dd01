//! What `/status` reports: codes and counts, and never text from an upstream.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Status {
    /// Whether any target's description has loaded.
    pub ready: bool,
    /// Whether a changed file was refused, so that the last good one is still in force.
    pub reload_failed: bool,
    /// Why the store cannot be used, where the gateway needs one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store_fault: Option<String>,
    pub targets: Vec<TargetStatus>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct TargetStatus {
    pub name: String,
    /// How many operations the target offers.
    pub operations: usize,
    pub condition: Condition,
    /// The cause in the gateway's own words, which quote only the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Ok,
    /// The description's URL has not answered with one yet.
    DescriptionUnavailable,
    DescriptionInvalid,
    /// The manifest does not fit the description: a dispatcher or selector matches nothing, say.
    ManifestMismatch,
    Unreachable,
    TlsVerificationFailed,
    CredentialRefused,
}
