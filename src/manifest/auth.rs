//! Who may call the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::source::holding_a_secret;

/// Who may call the gateway. Without it, only this machine is served.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Auth {
    /// Bearer tokens, one for each client. `gatewright token` makes one.
    #[serde(default)]
    pub tokens: Vec<Token>,
    /// Origins of web pages that may call the gateway, beside that of publicUrl.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_origins: Vec<String>,
}

holding_a_secret! {
    /// A bearer token, and what its holder may do.
    pub struct Token {
        /// Names the caller in logs and in the journal.
        pub name: String,
        /// `read` (the default) can read and preview; `write` can also apply.
        #[serde(default)]
        pub access: Access,
        /// Keeps the token to these targets.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub targets: Option<Vec<String>>,
        /// Keeps the token to the operations of these dispatchers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dispatchers: Option<Vec<String>>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    #[default]
    Read,
    Write,
}
