//! The threads that serve connections, and the way off them.
//!
//! A connection stays on one lane, which has upstream connections of its own, so a small read never
//! changes cores. With tokio's work stealing, a fifth fewer are answered. Whatever may compute for
//! long, or outlives its request, moves to the shared runtime, where it holds up no other connection.

mod leaving;
mod threads;

pub use leaving::{free_to_leave, leave_lane, leave_lane_if_large};
pub use threads::Lanes;
