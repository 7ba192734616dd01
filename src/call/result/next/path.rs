//! Links that page by their path, such as `/items/page/3`.

use std::borrow::Cow;

use serde_json::Value;

use super::{
    Onward,
    link::{grouped, typed},
    names::is_position,
};
use crate::{
    call::{Arguments, Exchange, encode::path_and_query},
    manifest::percent_decoded,
    openapi::{Location, Operation},
};

fn segments(path: &str) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
    let path = path.strip_prefix("http://").unwrap_or(path);
    path.split(['/']).filter(|segment| !segment.is_empty()).map(percent_decoded)
}

/// The variable of `template` and its value, where the link is the path that was sent but for one
/// segment that gives a position. The template may go on past what was sent.
pub(super) fn position(template: &str, sent: &str, linked: &str) -> Option<(String, Value)> {
    let template: Vec<_> = segments(path_and_query(template).0).collect();
    let variable_at = |at: usize| {
        let name = template[at].strip_prefix('{')?.strip_suffix('}').filter(|name| !name.contains('{'))?;
        (is_position(name) || template[..at].last().is_some_and(|label| is_position(label))).then_some(name)
    };
    (0..template.len()).find_map(variable_at)?;
    let sent: Vec<_> = segments(sent).collect();
    // From the end, since the link's host and base path may be a proxy's.
    let aligned = (0..template.len()).rev().zip(segments(linked).rev());
    let differing: Vec<_> = aligned.filter(|(at, linked)| sent.get(*at).unwrap_or(&template[*at]) != linked).collect();
    let [(at, value)] = &differing[..] else { return None };
    Some((variable_at(*at)?.into(), typed(value)))
}

/// Whether the link ends as `/page/2` does, and the path that was sent ends otherwise.
pub(super) fn ends_in_other_position(sent: &str, linked: &str) -> bool {
    let end = |path| segments(path).rev().take(2);
    end(linked).nth(1).is_some_and(|label| is_position(&label)) && !end(sent).eq(end(linked))
}

/// The offered operation whose path adds only a position to this one's, and that takes every argument.
pub(super) fn elsewhere(exchange: &Exchange<'_>, link: &str) -> Option<Onward> {
    let (offers, own, (path, query)) = (exchange.offers?, exchange.operation, path_and_query(link));
    let goes_on = |other: &&Operation| {
        let rest = other.path.strip_prefix(own.path.trim_end_matches('/'));
        other.method == own.method && other.index != own.index && rest.is_some_and(|rest| rest.starts_with('/'))
    };
    let mut others = exchange.description.operations.iter().filter(goes_on).peekable();
    others.peek()?;
    let sent = grouped(&exchange.request.query);
    if !path.contains('/') || grouped(query).iter().any(|(name, values)| sent.get(name) != Some(values)) {
        return None;
    }
    others.find_map(|other| {
        let mut arguments = exchange.arguments.clone();
        arguments.path.extend([position(&other.path, &exchange.request.path, path)?]);
        let is_sound = offers.offers_read(other) && takes(exchange, other, &arguments);
        is_sound.then(|| Onward::Elsewhere(other.key.clone(), arguments.into()))
    })
}

fn takes(exchange: &Exchange<'_>, operation: &Operation, arguments: &Arguments) -> bool {
    let declared = &exchange.description.signature(operation).parameters;
    let is_declared = |location, name: &String| declared.iter().any(|it| it.location == location && it.name == *name);
    arguments.body.is_none()
        && arguments.multipart.is_none()
        && Location::ALL.into_iter().all(|at| arguments.group(at).keys().all(|name| is_declared(at, name)))
        && declared.iter().all(|it| !it.required || arguments.group(it.location).contains_key(&it.name))
}
