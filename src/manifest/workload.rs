//! How a gateway runs in a cluster. `gatewright serve` reads only the host from these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A route to the gateway from outside the cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Expose {
    /// The host name that clients use.
    pub host: String,
}

/// A persistent volume.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Volume {}
