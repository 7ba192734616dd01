//! Everyday words and the words that APIs use for the same things.

use std::sync::LazyLock;

use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;

use super::terms::stem;

pub const LONGEST_PHRASE: usize = 3;

/// How surely a phrase stands for a word, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bond {
    Synonym,
    Hint,
    /// It is the other that stands for this one.
    Reverse,
}

/// The stems of each phrase, with the positions of the entries that it may stand for.
type Entries = IndexMap<String, Vec<(u16, Bond)>, RandomState>;

static ENTRIES: LazyLock<Entries> = LazyLock::new(|| {
    let mut entries = Entries::default();
    let mut positions = HashMap::default();
    for line in include_str!("thesaurus.txt").lines().filter(|line| !line.starts_with('#')) {
        let (sure, hints) = line.split_once('~').unwrap_or((line, ""));
        let (everyday, synonyms) = sure.split_once('>').unwrap_or((sure, if hints.is_empty() { sure } else { "" }));
        let mut position = |phrase| *positions.entry(phrase).or_insert_with(|| enter(&mut entries, phrase));
        let [everyday, synonyms, hints] =
            [everyday, synonyms, hints].map(|list| list.split_whitespace().map(&mut position).collect::<Vec<_>>());
        let meanings = synonyms.iter().map(|at| (*at, Bond::Synonym)).chain(hints.iter().map(|at| (*at, Bond::Hint)));
        for (meaning, bond) in meanings {
            for &phrase in everyday.iter().filter(|phrase| **phrase != meaning) {
                entries[usize::from(phrase)].push((meaning, bond));
                entries[usize::from(meaning)].push((phrase, Bond::Reverse));
            }
        }
    }
    for meanings in entries.values_mut() {
        meanings.sort_unstable();
        meanings.dedup_by_key(|(at, _)| *at);
    }
    entries
});

fn enter(entries: &mut Entries, phrase: &str) -> u16 {
    let entry = entries.entry(phrase.split('-').map(stem).collect::<Vec<_>>().join(" "));
    let position = entry.index() as u16;
    entry.or_default();
    position
}

/// The stems that a stem, or several with spaces between them, may stand for.
pub fn meanings(phrase: &str, bond: Bond) -> impl Iterator<Item = &'static str> + use<> {
    let meanings = ENTRIES.get(phrase).into_iter().flatten().filter(move |meaning| meaning.1 == bond);
    meanings.filter_map(|(at, _)| Some(&**ENTRIES.get_index(usize::from(*at))?.0))
}

pub fn has(stem: &str) -> bool {
    ENTRIES.contains_key(stem)
}
