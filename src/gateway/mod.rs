//! The use cases, once, for every front end.

mod status;

pub use status::{Condition, Status, TargetStatus};
