//! A description's documents, of any version, as one model of operations and schemas.

mod model;

pub use model::*;
