//! Which other operations a concrete path could be routed to.

use std::borrow::Cow;

use foldhash::HashMap;
use http::Method;

use super::{
    Catalog, Entry,
    readings::readings,
    template::{glob, route, shape},
};
use crate::{
    manifest::{lowered, percent_decoded},
    openapi::Operation,
};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("with these path values the request could reach an operation that is not offered")]
pub struct OutOfReach;

/// All templates as a tree of segments. The root is the first node.
pub struct Routes {
    nodes: Vec<Node>,
    /// For each operation, the segments of its template, with `*` for a variable.
    segments: Vec<Vec<String>>,
}

#[derive(Default)]
struct Node {
    literals: HashMap<String, usize>,
    patterns: HashMap<String, usize>,
    operations: Vec<usize>,
}

impl Routes {
    fn new(operations: &[Operation]) -> Self {
        let mut nodes = vec![Node::default()];
        let mut insert = |operation: &Operation| {
            let pattern = shape(route(&operation.path)).replace("{}", "*").to_lowercase();
            let segments: Vec<_> = pattern.split_terminator('/').map(str::to_owned).collect();
            let mut at = 0;
            for segment in &segments {
                let (fresh, node) = (nodes.len(), &mut nodes[at]);
                let children = if segment.contains('*') { &mut node.patterns } else { &mut node.literals };
                at = *children.entry(segment.clone()).or_insert(fresh);
                if at == fresh {
                    nodes.push(Node::default());
                }
            }
            nodes[at].operations.push(operation.index);
            segments
        };
        let segments = operations.iter().map(&mut insert).collect();
        Self { nodes, segments }
    }

    fn matching(&self, segments: &[&str]) -> impl Iterator<Item = usize> {
        let (mut reached, mut next) = (vec![0], Vec::new());
        for segment in segments {
            // Some servers ignore a `.format`.
            let stem = segment.rsplit_once('.').map_or(*segment, |(stem, _)| stem);
            for node in reached.drain(..).map(|at| &self.nodes[at]) {
                next.extend([*segment, stem].iter().filter_map(|spelling| node.literals.get(*spelling)));
                let fitting = node.patterns.iter().filter(|(pattern, _)| glob(pattern, segment));
                next.extend(fitting.map(|(_, child)| child));
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut reached, &mut next);
        }
        reached.into_iter().flat_map(|at| self.nodes[at].operations.iter().copied())
    }

    /// Whether a server may prefer `rival` to `own` for a path that fits both.
    fn may_prefer(&self, rival: &Operation, own: &Operation) -> bool {
        let (theirs, ours) = (&self.segments[rival.index], &self.segments[own.index]);
        if theirs == ours {
            return route(&rival.path) == rival.path && route(&own.path) == own.path;
        }
        theirs.iter().zip(ours).any(|(theirs, ours)| ours.contains('*') && theirs != ours && !glob(theirs, ours))
    }
}

impl Catalog {
    /// The operations that a server could route this concrete, percent-encoded path to in place of
    /// `entry`. The path is the filled-in template, without the base path.
    pub fn shadowed(&self, entry: Entry<'_>, path: &str) -> Result<Vec<Entry<'_>>, OutOfReach> {
        let own = entry.operation();
        if !own.path.contains('{') {
            return Ok(Vec::new());
        }
        self.reached(&own.method, path, Some(own))
    }

    /// The operations that a server could route this concrete, percent-encoded path to.
    pub fn routed(&self, method: &Method, path: &str) -> Result<Vec<Entry<'_>>, OutOfReach> {
        self.reached(method, path, None)
    }

    fn reached(&self, method: &Method, path: &str, own: Option<&Operation>) -> Result<Vec<Entry<'_>>, OutOfReach> {
        let operations = &self.description.operations;
        let routes = self.routes.get_or_init(|| Routes::new(operations));
        let decode = |segment| match percent_decoded(segment) {
            Cow::Borrowed(text) if text.is_ascii() => lowered(text),
            text => text.to_lowercase().into(),
        };
        let decoded: Vec<_> = route(path).split(['/']).filter(|segment| !segment.is_empty()).map(decode).collect();
        let mut rivals = Vec::new();
        for reading in readings(decoded.iter().map(AsRef::as_ref).collect()).ok_or(OutOfReach)? {
            if self.exclusions.iter().any(|exclusion| exclusion.covers(method.as_str(), &reading.join("/"))) {
                return Err(OutOfReach);
            }
            let fitting: Vec<_> = routes.matching(&reading).collect();
            let own = own.filter(|own| fitting.contains(&own.index));
            let may_win = |rival: &usize| own.is_none_or(|own| routes.may_prefer(&operations[*rival], own));
            rivals.extend(fitting.into_iter().filter(may_win));
        }
        let answers = |theirs: &Method| theirs == method || (method == Method::HEAD && theirs == Method::GET);
        rivals.retain(|&rival| own.is_none_or(|own| rival != own.index) && answers(&operations[rival].method));
        rivals.sort_unstable();
        rivals.dedup();
        rivals.into_iter().map(|rival| self.reach[rival].then(|| self.entry(rival)).ok_or(OutOfReach)).collect()
    }
}
