//! Who is calling, and what they may do.

mod authority;
mod caller;
mod claims;
mod password;
mod people;
mod person;
mod throttle;
mod tokens;

pub use authority::{Authority, Connection, SESSION_LIFE};
pub use caller::Caller;
pub use password::hash_password;
pub use people::People;
pub use person::{Identity, Person};
pub use throttle::{Throttle, network};
pub use tokens::{Tokens, bearer};
