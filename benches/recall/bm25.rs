//! Plain BM25 over each operation's method, path, id, summary, description and tags: the baseline.

use std::collections::HashMap;

use gatewright::catalog::Catalog;
use heck::ToSnakeCase;

const K1: f64 = 1.2;
const B: f64 = 0.75;

pub struct Bm25<'a> {
    /// Each operation's key, and how many words it has.
    operations: Vec<(&'a str, f64)>,
    /// For each word, how often each operation has it.
    counts: HashMap<String, HashMap<usize, f64>>,
}

impl<'a> Bm25<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let mut index = Self { operations: Vec::new(), counts: HashMap::new() };
        for (at, operation) in catalog.entries().map(|entry| entry.operation()).enumerate() {
            let (id, tags) = (operation.id.as_deref().unwrap_or_default(), operation.tags.join(" "));
            let prose = catalog.description().prose(operation);
            let words = words(&[&*operation.key, id, &operation.summary, &prose, &tags].join(" "));
            index.operations.push((&operation.key, words.len() as f64));
            for word in words {
                *index.counts.entry(word).or_default().entry(at).or_default() += 1.0;
            }
        }
        index
    }

    pub fn search(&self, query: &str) -> Vec<&'a str> {
        let all = self.operations.len() as f64;
        let usual_length = self.operations.iter().map(|(_, length)| length).sum::<f64>() / all;
        let mut hits: Vec<_> = self.operations.iter().map(|(key, _)| (0.0, *key)).collect();
        for counts in words(query).iter().filter_map(|word| self.counts.get(word)) {
            let rarity = ((all + 1.0) / (counts.len() as f64 + 0.5)).ln();
            for (&at, count) in counts {
                let length = 1.0 - B + B * self.operations[at].1 / usual_length;
                hits[at].0 += rarity * count * (K1 + 1.0) / (count + K1 * length);
            }
        }
        hits.sort_by(|a, b| f64::total_cmp(&b.0, &a.0));
        hits.into_iter().take_while(|(score, _)| *score > 0.0).map(|(_, key)| key).collect()
    }
}

fn words(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').map(String::from).collect()
}
