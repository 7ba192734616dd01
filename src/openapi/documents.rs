//! The documents of one description, and the references between them.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use url::Url;

use super::{
    LARGEST_DOCUMENT, LoadError, clip,
    document::{Document, Node, Outline},
};
use crate::manifest::percent_decoded;

const MOST_DOCUMENTS: usize = 10_000;
const LARGEST_TOTAL: usize = 2 * LARGEST_DOCUMENT;
/// How many references may lead one to the next, and how many steps a pointer may have.
pub(super) const LONGEST_CHAIN: usize = 64;

/// A description's entry document and those that it refers to. The caller fetches what is
/// [`missing`](Self::missing) until nothing is.
pub struct Documents {
    /// The entry comes first.
    given: IndexMap<Url, Result<Document, String>>,
    wanted: IndexSet<Url>,
    bytes: usize,
}

impl fmt::Debug for Documents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Documents").field("count", &self.given.len()).field("bytes", &self.bytes).finish()
    }
}

impl Documents {
    /// Starts from the entry document. A file has a `file:` URL, and inline text is `inline:/`.
    pub fn new(mut entry: Url, bytes: Vec<u8>) -> Result<Self, LoadError> {
        let document = Document::read(bytes, Outline::Root)?;
        entry.set_fragment(None);
        let mut documents = Self {
            bytes: document.text.len(),
            given: IndexMap::from([(entry, Ok(document))]),
            wanted: IndexSet::new(),
        };
        documents.note_references(0);
        Ok(documents)
    }

    /// The documents that are referred to and not yet given, within the entry's folder or origin.
    pub fn missing(&self) -> Vec<Url> {
        if self.bytes > LARGEST_TOTAL {
            return Vec::new();
        }
        self.wanted.iter().cloned().collect()
    }

    /// Gives a missing document, or why it could not be had. That costs only what refers to it.
    pub fn insert(&mut self, url: Url, fetched: Result<Vec<u8>, String>) {
        if !self.wanted.swap_remove(&url) || self.bytes > LARGEST_TOTAL {
            return;
        }
        let document =
            fetched.and_then(|bytes| Document::read(bytes, Outline::Nothing).map_err(|error| error.to_string()));
        self.bytes += document.as_ref().map_or(0, |document| document.text.len());
        let (index, _) = self.given.insert_full(url, document);
        self.note_references(index);
    }

    fn note_references(&mut self, index: usize) {
        let Ok(document) = &self.given[index] else { return };
        for rest in values_of(&document.text, "\"$ref\"").filter(|rest| !rest.starts_with("\"#")) {
            if self.given.len() + self.wanted.len() >= MOST_DOCUMENTS {
                return;
            }
            if let Some(Ok(reference)) = serde_json::Deserializer::from_str(rest).into_iter::<String>().next()
                && let Ok(url) = self.address(index, &reference)
                && !self.given.contains_key(&url)
            {
                self.wanted.insert(url);
            }
        }
    }

    /// The document that a reference names, if it is within bounds.
    fn address(&self, from: usize, reference: &str) -> Result<Url, &'static str> {
        let url_of = |index| self.given.get_index(index).map(|(url, _)| url).ok_or("has no document");
        let entry = url_of(0)?;
        let mut url = url_of(from)?.join(reference).map_err(|_| "is not a valid reference")?;
        url.set_fragment(None);
        match entry.scheme() {
            "http" | "https" => {
                let inside = url.scheme() == entry.scheme() && url.origin() == entry.origin();
                inside.then_some(url).ok_or("is outside the description's origin")
            }
            "file" => {
                let folder = entry.to_file_path().ok().and_then(|path| Some(path.parent()?.to_owned()));
                let path = url.to_file_path().ok().filter(|_| url.scheme() == "file");
                // An encoded slash can bring back a `..` that joining did not see.
                let inside = folder.zip(path).is_some_and(|(folder, path)| {
                    path.starts_with(folder) && path.components().all(|part| part != std::path::Component::ParentDir)
                });
                inside.then_some(url).ok_or("is outside the description's folder")
            }
            _ => Err("names another document, which an inline description cannot"),
        }
    }

    pub(super) fn root(&self, index: usize) -> Option<Cursor<'_>> {
        let document = self.given.get_index(index)?.1.as_ref().ok()?;
        Some(Cursor { document: index, text: &document.text, node: &document.root })
    }

    pub(super) fn located(&self) -> impl Iterator<Item = (&Url, &str)> {
        self.given.iter().filter_map(|(url, document)| Some((url, &*document.as_ref().ok()?.text)))
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.given.values().flatten().map(|document| &*document.text)
    }

    pub(super) fn index_of(&self, url: &Url) -> Option<usize> {
        self.given.get_index_of(url)
    }

    /// Gives a document another text, unless that cannot be read.
    pub(super) fn replace(&mut self, index: usize, text: String) {
        if let Ok(document) = Document::read(text.into(), if index == 0 { Outline::Root } else { Outline::Nothing }) {
            self.given[index] = Ok(document);
        }
    }

    /// What a `$ref` in document `from` leads to, and the steps there from that document's root.
    pub(super) fn locate(&self, from: usize, reference: &str) -> Result<(Cursor<'_>, Vec<String>), String> {
        let problem = |why: &str| format!("$ref `{}` {why}", clip(reference, 200));
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let mut index = from;
        if !address.is_empty() {
            let url = self.address(from, address).map_err(problem)?;
            let Some((found, _, document)) = self.given.get_full(&url) else {
                let size = LARGEST_TOTAL >> 20;
                return Err(problem(&format!("was not loaded (the limits are {MOST_DOCUMENTS} files and {size} MiB)")));
            };
            document.as_ref().map_err(|why| problem(&format!("could not be loaded: {why}")))?;
            index = found;
        }
        let pointer = percent_decoded(fragment);
        let steps = pointer.strip_prefix('/').unwrap_or(&pointer).split_terminator('/').take(LONGEST_CHAIN + 1);
        let steps: Vec<String> = steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        let root = self.root(index).filter(|_| steps.len() <= LONGEST_CHAIN);
        let target = root.and_then(|root| steps.iter().try_fold(root, |at, step| at.get(step)));
        Ok((target.ok_or_else(|| problem("leads nowhere"))?, steps))
    }

    /// A value and whatever its `$ref` leads to in turn. The earlier one's members win.
    pub(super) fn layers<'a>(&'a self, start: Cursor<'a>) -> (Vec<Cursor<'a>>, Option<String>) {
        let (mut layers, mut last) = (vec![start], start);
        while let Some(Ok(Value::String(reference))) = last.get("$ref").map(Cursor::value) {
            if layers.len() > LONGEST_CHAIN {
                return (vec![start], Some(format!("$ref `{}` is part of a cycle", clip(&reference, 200))));
            }
            match self.locate(last.document, &reference) {
                Ok((target, _)) => last = target,
                Err(problem) => return (layers, Some(problem)),
            }
            layers.push(last);
        }
        (layers, None)
    }

    /// A parameter, body or response itself, where `value` refers to one, and its document. The
    /// size of what is copied is taken from `room`.
    pub(super) fn follow(&self, document: usize, value: Value, room: &mut usize) -> Result<(usize, Value), String> {
        let Some(reference) = value["$ref"].as_str() else { return Ok((document, value)) };
        let (start, _) = self.locate(document, reference)?;
        let (layers, problem) = self.layers(start);
        problem.map_or(Ok(()), Err)?;
        let target = layers.last().unwrap_or(&start);
        let left = room.checked_sub(target.size());
        *room =
            left.ok_or_else(|| format!("$ref `{}` is past the limit on what references copy", clip(reference, 200)))?;
        let mut found = target.value()?;
        if let (Some(found), Some(description)) = (found.as_object_mut(), value.get("description")) {
            found.insert("description".into(), description.clone());
        }
        Ok((target.document, found))
    }

    /// The text of a member that may be given by reference, as long descriptions often are.
    pub(super) fn text(&self, member: Option<Cursor<'_>>) -> Option<String> {
        let (member, mut room) = (member?, 64 << 10);
        scalar_text(self.follow(member.document, member.value().ok()?, &mut room).ok()?.1)
    }
}

/// Text, where YAML may have read it as a number or a boolean.
pub(super) fn scalar_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The rest of the JSON text after each use of a quoted key, found without parsing.
pub(super) fn values_of<'a>(json: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    memchr::memmem::find_iter(json.as_bytes(), key)
        .filter_map(move |at| Some(json[at + key.len()..].trim_ascii_start().strip_prefix(':')?.trim_ascii_start()))
}

/// A place in one of the documents.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub document: usize,
    text: &'a str,
    pub node: &'a Node,
}

impl<'a> Cursor<'a> {
    pub fn get(self, key: &str) -> Option<Self> {
        self.node.members(self.text).get(key).map(|node| Self { node, ..self })
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.node.members(self.text).iter().map(move |(key, node)| (&**key, Self { node, ..self }))
    }

    pub fn size(self) -> usize {
        self.node.size(self.text)
    }

    pub fn is_object(self) -> bool {
        self.node.is_object(self.text)
    }

    pub fn value(self) -> Result<Value, String> {
        self.node.value(self.text).map_err(|error| format!("a part cannot be read: {error}"))
    }

    /// A member's value, or null where it has none that can be read.
    pub fn member(self, key: &str) -> Value {
        self.get(key).and_then(|member| member.value().ok()).unwrap_or_default()
    }
}

/// A member of the first layer that has it.
pub(super) fn first<'a>(layers: &[Cursor<'a>], key: &str) -> Option<Cursor<'a>> {
    layers.iter().find_map(|layer| layer.get(key))
}
