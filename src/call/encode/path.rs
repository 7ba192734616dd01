//! Fills in a path template so that no value can leave its segment.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{encoding, style};
use crate::{
    call::{Arguments, Failure},
    manifest::percent_decoded,
    openapi::{Location, Signature},
};

/// What a URL parser would drop or read as structure in the template's own text.
const LITERAL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'{').add(b'}');

/// The path and the query of a template or a link. A fragment is never sent.
pub fn path_and_query(template: &str) -> (&str, &str) {
    let template = template.split_once('#').map_or(template, |(sent, _)| sent);
    template.split_once('?').unwrap_or((template, ""))
}

/// What the template's own query gives this parameter: a value, a variable, or nothing for a bare name.
pub(super) fn in_own_query<'a>(template: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs =
        path_and_query(template).1.split_terminator('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.find(|(own, _)| *own == name).map(|(_, value)| value)
}

/// The path, and the query that the template itself gives.
pub(super) fn expand(
    template: &str,
    signature: &Signature,
    arguments: &Arguments,
) -> Result<(String, String), Failure> {
    let (path_template, query_template) = path_and_query(template);
    let mut path = String::with_capacity(template.len() + 16);
    for segment in path_template.strip_prefix('/').unwrap_or(path_template).split('/') {
        path.push('/');
        let start = path.len();
        fill(&mut path, segment, signature, arguments)?;
        if !segment.is_empty() && escapes(&path[start..]) {
            return Err(Failure::invalid(format!("the value for `{segment}` would lead to another path"))
                .hint("A path value cannot be empty, `.`, or have `..` as one of its parts."));
        }
    }
    let mut query = String::new();
    fill(&mut query, query_template, signature, arguments)?;
    Ok((path, query))
}

/// Servers and proxies resolve dot segments even when they are percent-encoded, some of them after
/// decoding `%2F` or dropping `;parameters`.
fn escapes(segment: &str) -> bool {
    let decoded = percent_decoded(segment);
    let parts = || decoded.split(['/', '\\']);
    parts().all(|part| matches!(part, "" | ".")) || parts().any(|part| part.split(';').next() == Some(".."))
}

fn fill(out: &mut String, mut template: &str, signature: &Signature, arguments: &Arguments) -> Result<(), Failure> {
    while let Some((before, after)) = template.split_once('{')
        && let Some((name, rest)) = after.split_once('}')
    {
        out.extend(utf8_percent_encode(before, LITERAL));
        let value = arguments.path.get(name).or_else(|| arguments.query.get(name));
        let value = value.ok_or_else(|| Failure::invalid(format!("path.{name} is required")))?;
        out.push_str(&style::path(name, value, encoding(signature, Location::Path, name)));
        template = rest;
    }
    out.extend(utf8_percent_encode(template, LITERAL));
    Ok(())
}
