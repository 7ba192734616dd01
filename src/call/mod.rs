//! Arguments into an HTTP request, and a reply into a bounded result.

mod arguments;
mod check;
mod failure;
mod request;

pub use arguments::Arguments;
pub use check::{CheckRules, body_for, check};
pub use failure::{Code, Failure};
pub use request::{Part, Payload, Reply, Request};
