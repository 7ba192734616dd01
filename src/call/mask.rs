//! Keeps configured credentials and secret fields out of everything that a caller sees.

mod endings;
mod names;
mod spellings;
pub(super) mod table;
#[cfg(test)]
mod tests;
pub(super) mod text;

use std::{borrow::Cow, sync::LazyLock};

use memchr::memmem::Finder;
use serde_json::Value;

pub use names::is_secret_name;
use spellings::Spellings;

/// Stands in for a secret.
pub const MASK: &str = "[masked]";

/// Which fields of a document are masked, beside the credentials that always are.
#[derive(Clone, Copy, Debug)]
pub enum SecretFields<'a> {
    /// Those that are plainly named as secrets, and these, which the description marks.
    Masked(&'a [String]),
    /// None: the operation is sensitive, and allowed.
    Shown,
}

#[derive(Clone, Default)]
pub struct Masker {
    secrets: Vec<String>,
    spellings: Option<Spellings>,
}

impl Masker {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut secrets: Vec<_> = secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
        secrets.sort();
        secrets.dedup();
        Self { spellings: Spellings::of(&secrets), secrets }
    }

    /// This masker, with more secrets.
    #[must_use]
    pub fn with(&self, more: impl IntoIterator<Item = String>) -> Self {
        Self::new(self.secrets.iter().cloned().chain(more))
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(spellings) = self.spellings.as_ref().filter(|spellings| spellings.occur_in(bytes)) else {
            return bytes.into();
        };
        let mut masked = Vec::with_capacity(bytes.len());
        spellings.all.replace_all_with_bytes(bytes, &mut masked, |at, found, masked| {
            let is_part_of_word = is_plain_word(found) && is_within_word(&bytes[..at.start()], &bytes[at.end()..]);
            masked.extend_from_slice(if is_part_of_word { found } else { MASK.as_bytes() });
            true
        });
        if masked == bytes { bytes.into() } else { masked.into() }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
        }
    }

    pub fn value(&self, value: &mut Value, fields: SecretFields<'_>) {
        self.walk(value, fields, "");
    }

    fn walk(&self, value: &mut Value, fields: SecretFields<'_>, parent: &str) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.text(text) {
                    *text = masked;
                }
                if matches!(fields, SecretFields::Masked(_))
                    && let Some(masked) = text::in_value(text)
                {
                    *text = masked;
                }
            }
            Value::Number(number) if self.secrets.iter().any(|secret| number.as_str().contains(secret)) => {
                *value = MASK.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item, fields, parent)),
            Value::Object(members) => {
                let is_secret_pair = names::is_secret_pair(members);
                for (key, member) in members.iter_mut() {
                    let holds_text = member.as_str().is_some_and(|text| !text.is_empty());
                    match fields {
                        SecretFields::Masked(_)
                            if is_secret_pair && holds_text && key.eq_ignore_ascii_case("value") =>
                        {
                            *member = MASK.into()
                        }
                        SecretFields::Masked(marked) if names::hides(parent, key, member, marked) => {
                            *member = MASK.into()
                        }
                        _ => self.walk(member, fields, key),
                    }
                }
                if members.keys().any(|key| matches!(self.text(key), Cow::Owned(_))) {
                    let renamed =
                        std::mem::take(members).into_iter().map(|(key, member)| (self.text(&key).into(), member));
                    *members = renamed.collect();
                }
            }
            _ => {}
        }
    }

    /// Whether JSON text certainly holds nothing to mask, so that it need not be parsed.
    pub(super) fn passes(&self, json: &str, fields: SecretFields<'_>) -> bool {
        let echoes = self.spellings.as_ref().is_some_and(|spellings| spellings.occur_in(json.as_bytes()));
        let suspect = matches!(fields, SecretFields::Masked(marked) if names::may_occur(json, marked));
        !echoes && !suspect && !self.escapes_may_hide(json)
    }

    /// Whether a `\uXXXX` could be part of a secret or of a field's name.
    fn escapes_may_hide(&self, json: &str) -> bool {
        static ESCAPE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br"\u"));
        ESCAPE.find_iter(json.as_bytes()).any(|at| {
            let code = json.get(at + 2..at + 6).and_then(|digits| u32::from_str_radix(digits, 16).ok());
            code.and_then(char::from_u32).map_or_else(
                || self.secrets.iter().any(|secret| !secret.is_ascii()),
                |hidden| {
                    hidden.is_ascii_alphanumeric()
                        || "_-".contains(hidden)
                        || self.secrets.iter().any(|secret| secret.contains(hidden))
                },
            )
        })
    }
}

/// A password such as `admin`, which must not be cut out of `administrator`.
fn is_plain_word(secret: &[u8]) -> bool {
    secret.len() < 10 && secret.iter().all(u8::is_ascii_lowercase)
}

fn is_within_word(before: &[u8], after: &[u8]) -> bool {
    let joins = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'_';
    let follows_escape = matches!(before, [.., b'%', _, _] | [.., b'\\', _]);
    (before.last().is_some_and(joins) && !follows_escape) || after.first().is_some_and(joins)
}
