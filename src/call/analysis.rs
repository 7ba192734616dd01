//! Reports on a whole list: how much each item is used, and which may be duplicates.

#[cfg(test)]
mod tests;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::result::select::prune;
use crate::{catalog::singular, manifest::Analysis};

/// One letter tells shorter words apart on purpose, as in `Plan A` and `Plan B`.
const SHORTEST_MISSPELT: usize = 5;
/// More names than this that differ in one place are a series.
const LARGEST_FAMILY: usize = 8;
const LONGEST_NAME: usize = 256;

/// Each item of the report keeps the fields in `shown`, or all of them if it is empty.
pub fn analyse(analysis: &Analysis, items: &[Value], shown: &[String]) -> Value {
    let shown: Vec<_> = shown.iter().map(String::as_str).collect();
    let item = |at: &usize| {
        let mut item = items[*at].clone();
        if !shown.is_empty() {
            prune(&mut item, &shown);
        }
        item
    };
    match analysis {
        Analysis::Usage(field) => {
            let mut order: Vec<_> = (0..items.len()).collect();
            order.sort_by_key(|at| Reverse(items[*at][field].as_u64()));
            let unused = items.iter().filter(|item| item[field].as_u64() == Some(0)).count();
            json!({"total": items.len(), "unused": unused, "results": order.iter().map(item).collect::<Value>()})
        }
        Analysis::Duplicates(field) => {
            let names: Vec<_> = items.iter().map(|item| item[field].as_str().unwrap_or_default()).collect();
            let groups = duplicates(&names).into_iter();
            let groups = groups.map(
                |(why, members)| json!({"differ_in": why, "candidates": members.iter().map(item).collect::<Value>()}),
            );
            let note = "Only the names were compared. Ask the user before merging anything.";
            json!({"compared": items.len(), "note": note, "results": groups.collect::<Value>()})
        }
    }
}

/// A name's words in lower case. Signs such as `+` and `#` carry meaning, and stay.
fn words(name: &str) -> Vec<String> {
    let is_gap = |letter: char| letter.is_whitespace() || "-_.,'’/".contains(letter);
    name.split(is_gap).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The words with no gaps but those between numbers: `1.0` is not `10`.
fn joined(words: &[String]) -> String {
    words.iter().fold(String::new(), |mut text, word| {
        if text.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            text.push('.');
        }
        text + word
    })
}

/// The positions of names that may mean the same, the surest first, with how they differ.
fn duplicates(names: &[&str]) -> Vec<(&'static str, Vec<usize>)> {
    let mut families = IndexMap::<String, (Vec<String>, Vec<usize>)>::new();
    let mut family_of = HashMap::new();
    for (at, name) in names.iter().enumerate().filter(|(_, name)| name.len() <= LONGEST_NAME) {
        let words = words(name);
        let singulars: Vec<_> = words.iter().map(|word| singular(word).to_string()).collect();
        if !words.is_empty() {
            let key = family_of.entry(joined(&words)).or_insert_with(|| joined(&singulars));
            families.entry(key.clone()).or_insert_with(|| (singulars, Vec::new())).1.push(at);
        }
    }
    const WAYS: [&str; 4] = ["nothing", "case", "spacing", "plural"];
    let way = |members: &[usize]| {
        let forms: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, |name| joined(&words(name))];
        let alike = |form: &fn(&str) -> String| members.iter().all(|at| form(names[*at]) == form(names[members[0]]));
        forms.iter().position(alike).unwrap_or(forms.len())
    };
    let families: Vec<_> = families.into_values().collect();
    let mut groups: Vec<_> =
        families.iter().filter(|(_, all)| all.len() > 1).map(|(_, all)| (way(all), all.clone())).collect();
    groups.sort_by_key(|(way, _)| *way);
    let misspelt = misspelt(&families.iter().map(|(words, _)| &words[..]).collect::<Vec<_>>());
    let misspelt = misspelt.into_iter().map(|(a, b)| ("spelling", [&families[a].1[..], &families[b].1[..]].concat()));
    groups.into_iter().map(|(way, members)| (WAYS[way], members)).chain(misspelt).collect()
}

/// The pairs that one slip in one long word sets apart. Two such names become equal when a letter is
/// taken from either or both, so no name is compared with all the others.
fn misspelt(names: &[&[String]]) -> BTreeSet<(usize, usize)> {
    let mut near = HashMap::<_, Vec<usize>>::new();
    for (at, words) in names.iter().enumerate() {
        let is_long =
            |word: &String| word.chars().count() >= SHORTEST_MISSPELT && word.chars().all(char::is_alphabetic);
        for (place, word) in words.iter().enumerate().filter(|(_, word)| is_long(word)) {
            let shorter =
                word.char_indices().map(|(cut, letter)| [&word[..cut], &word[cut + letter.len_utf8()..]].concat());
            for form in shorter.chain([word.clone()]).collect::<BTreeSet<_>>() {
                near.entry((&words[..place], form, &words[place + 1..])).or_default().push(at);
            }
        }
    }
    let mut pairs = BTreeSet::new();
    for ((before, ..), family) in near.iter().filter(|(_, family)| family.len() <= LARGEST_FAMILY) {
        let word = |at: usize| &names[at][before.len()];
        for (position, &a) in family.iter().enumerate() {
            let others = family[position + 1..].iter().filter(|b| strsim::osa_distance(word(a), word(**b)) == 1);
            pairs.extend(others.map(|&b| (a, b)));
        }
    }
    pairs
}
