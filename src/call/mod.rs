//! Arguments into an HTTP request, and a reply into a bounded result.

mod analysis;
mod arguments;
mod check;
mod encode;
mod failure;
mod keyset;
mod mask;
mod media;
mod preview;
mod request;
mod result;

use std::borrow::Cow;

pub use analysis::analyse;
pub use arguments::{Arguments, even_null};
pub use check::{CheckRules, body_for, check};
pub use encode::{encode, percent_encoded, plain};
pub use failure::{Code, Failure};
pub use keyset::Cursor;
pub use mask::{MASK, Masker, SecretFields, is_secret_name};
pub use media::is_json;
pub use preview::preview;
pub use request::{Part, Payload, Reply, Request};
pub use result::{CUT, Exchange, Media, Offers, Output, View, json_size, leading, needed_fields, shown_size, shrink};

use crate::manifest::lowered;

/// A name without its case and punctuation, so that `next_page` and `nextPage` compare equal.
pub fn folded(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return lowered(name);
    }
    let mut folded = name.to_ascii_lowercase();
    folded.retain(|letter| letter.is_ascii_alphanumeric());
    folded.into()
}
