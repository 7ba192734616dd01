//! YAML as JSON text, written straight from the parser's events.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::LARGEST_DOCUMENT;

const DEEPEST: usize = 200;
/// How much text anchors, aliases and merge keys may copy in all.
const MOST_COPIED: usize = 32 << 20;

/// Numbers keep every digit.
pub fn to_json(yaml: &str) -> Result<String, String> {
    let mut writer = Writer { json: Vec::with_capacity(yaml.len()), ..Writer::default() };
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| error.to_string())?;
        writer.take(event).map_err(|error| format!("line {}: {error}", span.start.line()))?;
    }
    if writer.json.is_empty() {
        writer.json.extend(b"null");
    }
    writer.json.shrink_to_fit();
    String::from_utf8(writer.json).map_err(|error| error.to_string())
}

#[derive(Default)]
struct Writer {
    json: Vec<u8>,
    open: Vec<Collection>,
    anchors: HashMap<usize, Vec<u8>>,
    copied: usize,
}

#[derive(Default)]
struct Collection {
    start: usize,
    anchor: usize,
    is_mapping: bool,
    awaits_value: bool,
    /// Where the value of a `<<` key starts, while it is being written.
    merging_from: Option<usize>,
    merged: Vec<Vec<u8>>,
}

impl Writer {
    fn take(&mut self, event: Event<'_>) -> Result<(), String> {
        let is_key = self.open.last().is_some_and(|parent| parent.is_mapping && !parent.awaits_value);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && !is_text;
                if is_key && is_plain && value == "<<" {
                    self.begin_merge();
                    return Ok(());
                }
                if self.open.is_empty() && is_plain && value == "~" {
                    return Ok(());
                }
                let start = self.begin()?;
                match (is_plain && !is_key).then(|| literal(&value)).flatten() {
                    Some(literal) => self.json.extend(literal.as_bytes()),
                    None => serde_json::to_writer(&mut self.json, &value).map_err(|error| error.to_string())?,
                }
                self.end(start, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let start = self.begin()?;
                let json = self.anchors.get(&anchor_id).ok_or("an alias refers to a value that holds it")?;
                match json.first() {
                    Some(b'{' | b'[') if is_key => return Err("a key must be text".into()),
                    Some(first) if is_key && *first != b'"' => self.json.extend([b"\"", &json[..], b"\""].concat()),
                    _ => self.json.extend(json),
                }
                self.count_copy(start)?;
                self.end(start, 0)
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } if is_key => {
                Err("a key must be text; quote it if it holds braces or brackets".into())
            }
            Event::SequenceStart { anchor_id, .. } => self.open(anchor_id, false),
            Event::MappingStart { anchor_id, .. } => self.open(anchor_id, true),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(),
            _ => Ok(()),
        }
    }

    /// Makes way for a key or a value, and gives where it will start.
    fn begin(&mut self) -> Result<usize, String> {
        match self.open.last() {
            None if !self.json.is_empty() => return Err("the file holds more than one document".into()),
            Some(parent) if !parent.awaits_value && self.json.len() > parent.start + 1 => self.json.push(b','),
            _ => {}
        }
        Ok(self.json.len())
    }

    fn begin_merge(&mut self) {
        if let Some(parent) = self.open.last_mut() {
            parent.merging_from = Some(self.json.len());
            parent.awaits_value = true;
        }
    }

    fn end(&mut self, start: usize, anchor: usize) -> Result<(), String> {
        if self.json.len() > LARGEST_DOCUMENT {
            return Err(super::LoadError::TooLarge.to_string());
        }
        if anchor != 0 {
            self.count_copy(start)?;
            self.anchors.insert(anchor, self.json[start..].to_vec());
        }
        if let Some(parent) = self.open.last_mut().filter(|parent| parent.is_mapping) {
            if let Some(from) = parent.merging_from.take() {
                parent.merged.push(self.json.split_off(from));
            } else if !parent.awaits_value {
                self.json.push(b':');
            }
            parent.awaits_value = !parent.awaits_value;
        }
        Ok(())
    }

    fn count_copy(&mut self, start: usize) -> Result<(), String> {
        self.copied += self.json.len() - start;
        if self.copied > MOST_COPIED {
            return Err(format!("aliases expand past the limit of {} MiB", MOST_COPIED >> 20));
        }
        Ok(())
    }

    fn open(&mut self, anchor: usize, is_mapping: bool) -> Result<(), String> {
        if self.open.len() == DEEPEST {
            return Err(format!("nesting is over the limit of {DEEPEST} levels"));
        }
        let start = self.begin()?;
        self.json.push(if is_mapping { b'{' } else { b'[' });
        self.open.push(Collection { start, anchor, is_mapping, ..Collection::default() });
        Ok(())
    }

    fn close(&mut self) -> Result<(), String> {
        let Some(closed) = self.open.pop() else { return Ok(()) };
        self.json.push(if closed.is_mapping { b'}' } else { b']' });
        if !closed.merged.is_empty() {
            self.count_copy(closed.start)?;
            self.merge(&closed).map_err(|_| "`<<` takes a mapping or a list of mappings")?;
        }
        self.end(closed.start, closed.anchor)
    }

    /// Rewrites a mapping with what it merges. Its own keys win, and then the earlier mapping's.
    fn merge(&mut self, mapping: &Collection) -> serde_json::Result<()> {
        type Entries<'a> = IndexMap<String, &'a RawValue>;
        let own = self.json.split_off(mapping.start);
        let mut entries = Entries::new();
        let mut seen = HashSet::new();
        for json in &mapping.merged {
            let sources: Vec<Entries<'_>> = if json.starts_with(b"[") {
                serde_json::from_slice(json)?
            } else {
                vec![serde_json::from_slice(json)?]
            };
            entries.extend(sources.into_iter().flatten().filter(|(key, _)| seen.insert(key.clone())));
        }
        entries.extend(serde_json::from_slice::<Entries<'_>>(&own)?);
        serde_json::to_writer(&mut self.json, &entries)
    }
}

/// The JSON for a plain scalar that YAML 1.2 does not read as text.
fn literal(scalar: &str) -> Option<String> {
    match scalar {
        "" | "~" | "null" | "Null" | "NULL" => Some("null".into()),
        "true" | "True" | "TRUE" => Some("true".into()),
        "false" | "False" | "FALSE" => Some("false".into()),
        _ if scalar.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => number(scalar),
        _ => None,
    }
}

/// Keeps every digit. `007` stays text: it is a code far more often than a number.
fn number(scalar: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = scalar.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let sign = if scalar.starts_with('-') { "-" } else { "" };
    let unsigned = scalar.strip_prefix(['+', '-']).unwrap_or(scalar);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if mantissa == "." || mantissa.starts_with('-') {
        return None;
    }
    let before = if mantissa.starts_with('.') { "0" } else { "" };
    let after = if mantissa.ends_with('.') { "0" } else { "" };
    let json = format!("{sign}{before}{mantissa}{after}{exponent}");
    json.parse::<serde_json::Number>().is_ok().then_some(json)
}
