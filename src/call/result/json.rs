//! JSON text that is known to be valid, and is parsed into a tree only on demand.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::openapi::Scanner;

/// Each key of an object, with the text of its value.
pub(super) type Members<'a> = Vec<(String, &'a str)>;

pub(super) struct Json<'a> {
    text: &'a str,
    /// Those of an object, which the same pass that validates it finds.
    pub members: Members<'a>,
}

impl<'a> Json<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let text = text.trim_ascii();
        let members = Scanner::whole(text, |scanner| scanner.members(|_, scanner| scanner.value()));
        let members = members.or_else(|| Scanner::whole(text, Scanner::value).map(|_| Members::new()))?;
        Some(Self { text, members })
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The text without its indentation.
    pub fn compact(&self) -> Cow<'a, str> {
        // A raw line break cannot be within a string.
        if memchr::memchr(b'\n', self.text.as_bytes()).is_none() {
            return self.text.into();
        }
        let (mut in_string, mut escaped) = (false, false);
        let mut compact = self.text.to_owned();
        compact.retain(|letter| {
            in_string ^= letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
            in_string || !letter.is_ascii_whitespace()
        });
        compact.into()
    }

    /// `None` if it nests too deeply.
    pub fn tree(&self) -> Option<Value> {
        // Servers that cut text at a length leave half of a surrogate pair, which no Rust string holds.
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\\\";
            Regex::new(pattern).expect("a fixed pattern")
        });
        let whole = |found: &Captures<'_>| if found.get(1).is_some() { "\u{fffd}".into() } else { found[0].to_owned() };
        serde_json::from_str(self.text).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(self.text, whole))).ok()
    }
}
