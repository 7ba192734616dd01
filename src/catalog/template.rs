//! Path templates, taken apart.

use super::words::{Vocabulary, is_plural, singular, words};
use crate::openapi::variables;

/// The template in lower case, with no empty segments and no names of variables: `users/{}/keys`.
/// Servers treat templates of one shape alike.
pub fn shape(template: &str) -> String {
    let mut shape = String::with_capacity(template.len());
    let mut in_variable = false;
    for c in template.chars() {
        in_variable &= c != '}';
        let repeats_slash = c == '/' && (shape.is_empty() || shape.ends_with('/'));
        if !in_variable && !repeats_slash {
            shape.push(c.to_ascii_lowercase());
        }
        in_variable |= c == '{';
    }
    shape.truncate(shape.trim_end_matches('/').len());
    shape
}

/// The part that a server routes by, without a `?query` or `#fragment`.
pub fn route(template: &str) -> &str {
    &template[..template.bytes().position(|byte| matches!(byte, b'?' | b'#')).unwrap_or(template.len())]
}

/// Whether `items` fit `pattern`, in which a wildcard stands for any number of them.
pub fn fits<P: Iterator + Clone, I: Iterator + Clone>(
    mut pattern: P,
    mut items: I,
    is_wildcard: impl Fn(&P::Item) -> bool,
    same: impl Fn(&P::Item, &I::Item) -> bool,
) -> bool {
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted.as_ref().is_some_and(&is_wildcard) {
            retry = Some((pattern.clone(), items.clone()));
            continue;
        }
        match (wanted, items.next()) {
            (None, None) => return true,
            (Some(wanted), Some(item)) if same(&wanted, &item) => {}
            _ => {
                let Some((after_wildcard, rest)) = &mut retry else { return false };
                if rest.next().is_none() {
                    return false;
                }
                (pattern, items) = (after_wildcard.clone(), rest.clone());
            }
        }
    }
}

/// Whether `text` fits a pattern in which `*` stands for any characters, in either letter case.
pub fn glob(pattern: &str, text: &str) -> bool {
    fits(pattern.bytes(), text.bytes(), |byte| *byte == b'*', u8::eq_ignore_ascii_case)
}

/// A literal part of a path, with the variables that follow it: `repos/{owner}/{repo}`.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    /// Never empty.
    pub words: Vec<String>,
    pub variables: Vec<&'a str>,
}

impl Step<'_> {
    /// The noun that the other words qualify: `codes` in `error-codes`, `codes-of-conduct` and `codesV2`.
    pub fn head(&self) -> &str {
        &self.words[self.head_position()]
    }

    fn head_position(&self) -> usize {
        let ends_noun = |word: &String| matches!(&**word, "of" | "by") || (word.starts_with('v') && is_version(word));
        self.words.iter().skip(1).position(ends_noun).unwrap_or(self.words.len() - 1)
    }

    /// Its words as one name, of a single thing if `one`.
    pub fn noun(&self, one: bool) -> String {
        let mut words = self.words.clone();
        if one {
            words[self.head_position()] = singular(self.head());
        }
        words.join("_")
    }

    pub fn is_collection(&self) -> bool {
        self.is_countable() || (self.is_plural() && self.is_item())
    }

    /// Whether it is a plural of things that are usually had one by one.
    pub fn is_countable(&self) -> bool {
        const WHOLES: Vocabulary = Vocabulary(
            "settings preferences options statistics stats analytics metrics insights diagnostics details extras utils",
        );
        self.is_plural() && !WHOLES.has(self.head())
    }

    pub fn is_item(&self) -> bool {
        !self.variables.is_empty()
    }

    pub fn is_plural(&self) -> bool {
        is_plural(self.head())
    }
}

/// What a path says, without the `/api/v1` before it and the `.json` after it.
#[derive(Debug, Default)]
pub struct Outline<'a> {
    pub version: Option<&'a str>,
    /// The variables before the first step.
    pub leading: Vec<&'a str>,
    pub steps: Vec<Step<'a>>,
    /// Whether it is a procedure's name such as `/chat.delete`, whose HTTP method says little.
    pub is_procedure: bool,
}

impl<'a> Outline<'a> {
    pub fn of(template: &'a str) -> Self {
        let (route, suffix) = template.split_at(route(template).len());
        let segments: Vec<_> = route.split('/').filter(|segment| !segment.is_empty()).collect();
        let is_mount = |segment: &str| ["api", "apis", "rest"].iter().any(|word| segment.eq_ignore_ascii_case(word));
        let version = segments.iter().take(3).take_while(|segment| !segment.contains('{')).position(|s| is_version(s));
        let mounted = segments.iter().take_while(|segment| is_mount(segment)).count();
        // A version that ends the path has nothing under it, so what is before it names it.
        let (before, rest) = segments.split_at(version.map_or(mounted, |at| at + 1));
        let rest = if rest.is_empty() { &before[mounted.min(version.unwrap_or(mounted))..] } else { rest };

        let mut outline = Self { version: version.map(|at| segments[at]), ..Self::default() };
        for segment in rest {
            outline.push_segment(segment.strip_suffix(".json").unwrap_or(segment));
        }
        for pair in suffix.split(['?', '#', '&']) {
            // `Action=ListUsers` is named by its value, and `id={id}` by its key.
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            outline.push_literal(if value.starts_with(char::is_alphabetic) { value } else { key });
        }
        outline
    }

    fn push_segment(&mut self, segment: &'a str) {
        // The arguments of an OData function, `range(address='{address}')`, add only variables.
        let name = segment.split('(').next().unwrap_or(segment);
        let mut literals = name.split('{').map(|part| part.split_once('}').map_or(part, |(_, literal)| literal));
        let first = literals.next().unwrap_or_default();
        if self.steps.is_empty() && self.leading.is_empty() {
            first.split(['.', ':']).for_each(|part| self.push_literal(part));
            self.is_procedure = self.steps.len() > 1;
        } else if first.matches('.').count() > 1 {
            self.push_literal(first.rsplit('.').next().unwrap_or(first));
        } else {
            first.split(':').for_each(|part| self.push_literal(part));
        }
        self.steps.last_mut().map_or(&mut self.leading, |step| &mut step.variables).extend(variables(segment));
        literals.for_each(|literal| self.push_literal(literal));
    }

    fn push_literal(&mut self, literal: &str) {
        let words = words(literal);
        if !words.is_empty() {
            self.steps.push(Step { words, variables: Vec::new() });
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().flat_map(|step| &step.words)
    }
}

/// `v1`, `v2beta1`, `3`, `1.0` or `2010-04-01`.
fn is_version(segment: &str) -> bool {
    let number = segment.strip_prefix(['v', 'V']).unwrap_or(segment);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
    number.starts_with(|c: char| c.is_ascii_digit())
        && (rest.is_empty() || ["alpha", "beta", "preview"].iter().any(|stage| rest.starts_with(stage)))
}
