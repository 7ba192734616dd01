//! The `McpGateway` manifest: one set of types for a file on a laptop and a resource in a cluster.
//!
//! Doc comments on these types are user documentation: they become `kubectl explain` and the
//! editor's JSON Schema.

mod auth;
mod limits;
mod oauth;
mod parse;
mod policy;
mod profile;
mod rules;
mod source;
mod span;
mod spec;
mod tailoring;
mod target;
mod text;
mod validate;
mod workload;
mod writes;

pub use auth::{Access, Auth, Role, Token, User};
pub use limits::{Allowance, Limits, Pace};
pub use oauth::{ClaimRule, Jwt, KnownClient, OAuth, Oidc, is_protected, is_redirect_uri, is_this_machine};
pub use parse::{ParseError, from_yaml};
pub use policy::*;
pub use profile::{Adopted, Analysis, Case, Keyset, NamedCall, PROFILES, Profile, ProfileSource, Prompt};
pub use rules::{AnyValue, FieldRule, Reference, RuleCall, WriteRule};
pub use source::{Document, KeyRef, LOCAL_ONLY, Origin, Secret};
pub use span::Span;
pub use spec::{API_VERSION, Dispatcher, KIND, Manifest, Metadata, Spec};
pub use tailoring::{ArgumentRule, NameRule, ReplyRule, Split, Task};
pub use target::{Credential, OAuthClient, Target, Tls, Undeclared};
pub use text::{decode_text, host_of, lowered, nearest, percent_decoded};
pub use validate::{BUILT_IN_TOOLS, Invalid, Place};
pub use workload::*;
pub use writes::{Approvals, Sqlite, State, WriteMode, Writes, WritesOverride};
