//! Schemas' regular expressions, compiled when first needed and matched in linear time.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, PoisonError, RwLock},
};

use regex::bytes::{Regex, RegexBuilder};

const LONGEST: usize = 4096;
const LARGEST_COMPILED: usize = 2 << 20;

/// Whether the `regex` crate reads a pattern as ECMAScript does. Look-around is not supported, and
/// nor is `/this/`, whose slashes were never meant to be matched.
pub(super) fn is_supported(pattern: &str) -> bool {
    let delimited = pattern.starts_with("/^") || (pattern.starts_with('/') && pattern.ends_with("$/"));
    pattern.len() <= LONGEST
        && !delimited
        && !differs(pattern)
        && regex_syntax::ast::parse::Parser::new().parse(pattern).is_ok()
}

/// Whether it holds what is plain text in ECMAScript and syntax here.
fn differs(pattern: &str) -> bool {
    let mut in_class = false;
    let mut bytes = pattern.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if matches!(bytes.next(), Some(b'<' | b'>' | b'A' | b'z')) => return true,
            b'[' if in_class => return true,
            b'[' | b']' => in_class = byte == b'[',
            b'&' | b'-' | b'~' if in_class && bytes.peek() == Some(&byte) => return true,
            _ => {}
        }
    }
    false
}

#[derive(Debug, Default)]
pub(super) struct Patterns(RwLock<HashMap<Box<str>, Arc<Compiled>>>);

/// Unicode's classes are slow to compile, and ASCII text does not need them.
#[derive(Debug, Default)]
struct Compiled {
    ascii: OnceLock<Option<Regex>>,
    unicode: OnceLock<Option<Regex>>,
}

impl Patterns {
    /// `None` where the pattern cannot be compiled.
    pub fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(pattern).cloned();
        let compiled = known.unwrap_or_else(|| {
            Arc::clone(self.0.write().unwrap_or_else(PoisonError::into_inner).entry(pattern.into()).or_default())
        });
        let build = |unicode| RegexBuilder::new(pattern).unicode(unicode).size_limit(LARGEST_COMPILED).build().ok();
        let ascii = text.is_ascii().then(|| compiled.ascii.get_or_init(|| build(false)).as_ref()).flatten();
        let regex = ascii.or_else(|| compiled.unicode.get_or_init(|| build(true)).as_ref())?;
        Some(regex.is_match(text.as_bytes()))
    }
}
