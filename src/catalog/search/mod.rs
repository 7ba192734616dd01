//! Finds operations from a request in a person's words.

use std::collections::HashMap;

use super::{Catalog, Entry, Visible, words::words};

/// The operations that each word occurs in.
pub struct Index(HashMap<String, Vec<usize>>);

impl Catalog {
    /// The best first.
    pub fn search(&self, query: &str, limit: usize, visible: Visible<'_>) -> Vec<(f32, Entry<'_>)> {
        let Index(index) = self.index.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for operation in self.entries().map(Entry::operation) {
                for word in words(&format!("{} {}", operation.path, operation.summary)) {
                    index.entry(word).or_default().push(operation.index);
                }
            }
            Index(index)
        });
        let mut scores = vec![0.0; self.reach.len()];
        for holders in words(query).iter().filter_map(|word| index.get(word)) {
            let rarity = (1.0 + self.reach.len() as f32 / holders.len() as f32).ln();
            holders.iter().for_each(|holder| scores[*holder] += rarity);
        }
        let mut hits: Vec<_> = scores.into_iter().zip(self.all()).filter(|hit| hit.0 > 0.0 && visible(hit.1)).collect();
        hits.sort_by(|a, b| b.0.total_cmp(&a.0));
        hits.truncate(limit);
        hits
    }
}
