//! Who is calling, and what they may do.

mod caller;
mod tokens;

pub use caller::Caller;
pub use tokens::{Tokens, bearer};
