//! Dispatchers for a starting manifest.

use indexmap::IndexMap;

use super::{Catalog, Entry, lookup::snake};
use crate::manifest::{BUILT_IN_TOOLS, Dispatcher};

const MOST: usize = 8;

#[derive(Default)]
struct Group<'a> {
    resources: Vec<&'a str>,
    operations: usize,
}

/// A handful of dispatchers that between them hold every operation within reach.
///
/// Resources that share a tag or a first word go together. The largest groups get a dispatcher each,
/// and the rest share one.
pub fn propose_dispatchers(catalog: &Catalog) -> Vec<Dispatcher> {
    let mut groups = IndexMap::<String, Group<'_>>::new();
    let mut resources = catalog.resources(&|_| true);
    resources.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    for (resource, entries) in &resources {
        let group = groups.entry(topic(resource, entries)).or_default();
        group.resources.push(resource);
        group.operations += entries.len();
    }
    groups.sort_by(|_, a, _, b| b.operations.cmp(&a.operations));
    let rest = if groups.len() > MOST { groups.split_off(MOST - 1) } else { IndexMap::new() };
    let rest: Vec<_> = rest.into_values().flat_map(|group| group.resources).collect();

    let named = groups.into_iter().map(|(topic, group)| match group.resources[..] {
        [only] => (only.to_owned(), group.resources),
        _ => (topic, group.resources),
    });
    let mut dispatchers = Vec::<Dispatcher>::new();
    for (topic, mut resources) in named.chain((!rest.is_empty()).then(|| ("other".into(), rest))) {
        // The target's name keeps the tools of two targets apart.
        let mut name = format!("{}_{topic}", catalog.target).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        name.truncate(40);
        if BUILT_IN_TOOLS.contains(&&*name) || dispatchers.iter().any(|other| other.name == name) {
            name.truncate(38);
            name = format!("{name}-{}", dispatchers.len());
        }
        let description = Some(summary(&resources));
        resources.sort_unstable();
        let resources = resources.into_iter().map(String::from).collect();
        dispatchers.push(Dispatcher {
            name,
            target: Some(catalog.target.clone()),
            description,
            resources,
            include: vec![],
        });
    }
    dispatchers
}

/// The first word of the tag that most of a resource's operations have, or else of its own name.
fn topic(resource: &str, entries: &[Entry<'_>]) -> String {
    let mut counts = IndexMap::<&str, usize>::new();
    for tag in entries.iter().filter_map(|entry| entry.operation().tags.first()) {
        *counts.entry(tag).or_default() += 1;
    }
    let tag = counts.into_iter().max_by_key(|(_, count)| *count).map(|(tag, _)| snake(tag));
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let mut words = tag.iter().flat_map(|tag| tag.split('_')).chain(resource.split('_'));
    super::words::singular(words.find(is_word).unwrap_or(resource))
}

fn summary(resources: &[&str]) -> String {
    const NAMED: usize = 8;
    let names = resources.iter().take(NAMED).map(|name| name.replace('_', " ")).collect::<Vec<_>>().join(", ");
    format!("Works with {names}{}.", if resources.len() > NAMED { " and more" } else { "" })
}
