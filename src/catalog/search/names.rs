//! What an operation is called, as words.

use super::{terms::stem, thesaurus};
use crate::{
    catalog::{
        template::Outline,
        words::{singular, words},
    },
    openapi::Operation,
};

/// The fewest letters in a part of a compound.
const SHORTEST: usize = 3;

pub struct Names<'a> {
    /// With its compounds taken apart.
    pub path: Outline<'a>,
    pub id: Vec<String>,
    pub summary: Vec<String>,
    /// Each of those compounds, with its parts: `configmaps`.
    pub compounds: Vec<(String, Vec<String>)>,
}

impl<'a> Names<'a> {
    pub fn of(operation: &'a Operation) -> Self {
        let mut id = words(operation.id.as_deref().unwrap_or_default());
        // The `post` of `postUsers` is a method, and no message.
        id.retain(|word| word != "post" || operation.method != "POST");
        let summary = words(&operation.summary);
        let tags: Vec<_> = operation.tags.iter().flat_map(|tag| words(tag)).collect();
        let mut path = Outline::of(&operation.path);
        let mut compounds = Vec::new();
        for step in &mut path.steps {
            for word in std::mem::take(&mut step.words) {
                match [&id, &summary, &tags].into_iter().find_map(|text| parts(&word, text)).or_else(|| halves(&word)) {
                    Some(parts) => {
                        step.words.extend_from_slice(&parts);
                        compounds.push((word, parts));
                    }
                    None => step.words.push(word),
                }
            }
        }
        Self { path, id, summary, compounds }
    }

    /// The initials of a long name at the end of the path, with its words: `pvc`.
    pub fn initials(&self) -> Option<(String, Vec<String>)> {
        let words = &self.path.steps.last().filter(|last| last.words.len() > 2)?.words;
        Some((words.iter().filter_map(|word| word.chars().next()).collect(), words.clone()))
    }
}

/// The two everyday words that a word which is not one runs together: `latestposts`.
fn halves(word: &str) -> Option<Vec<String>> {
    let is_everyday = |word: &str| thesaurus::has(&stem(word));
    if !(2 * SHORTEST + 1..=24).contains(&word.len()) || is_everyday(word) {
        return None;
    }
    let mut splits = (SHORTEST..word.len() - SHORTEST).filter_map(|at| word.split_at_checked(at));
    splits.find(|(first, second)| is_everyday(first) && is_everyday(second)).map(|(a, b)| vec![a.into(), b.into()])
}

/// The words that `compound` runs together, if `text` has them apart.
fn parts(compound: &str, text: &[String]) -> Option<Vec<String>> {
    const MOST_WORDS: usize = 32;
    let text = &text[..text.len().min(MOST_WORDS)];
    (0..text.len()).find_map(|start| {
        let mut rest = compound;
        for (at, word) in text.iter().enumerate().skip(start) {
            if at > start && singular(word) == singular(rest) {
                return Some([&text[start..at], &[rest.to_owned()]].concat());
            }
            rest = rest.strip_prefix(word).filter(|rest| word.len().min(rest.len()) >= SHORTEST)?;
        }
        None
    })
}
