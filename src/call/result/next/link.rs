//! Takes the paging parameters from a link to the next page.
//!
//! A link is never fetched as given: behind a proxy it names another host, and it is untrusted.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde_json::{Map, Value};
use url::form_urlencoded;

use super::{
    names::{is_place, is_position},
    path, query_parameters,
};
use crate::{
    call::{Arguments, Exchange, encode::path_and_query, is_secret_name, result::select::is_declared},
    manifest::Undeclared,
    openapi::{Location, Parameter, Style},
};

pub(super) fn grouped(query: &str) -> IndexMap<Cow<'_, str>, Vec<Cow<'_, str>>, RandomState> {
    let mut grouped = IndexMap::<_, Vec<_>, _>::default();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        grouped.entry(name).or_default().push(value);
    }
    grouped
}

pub(super) fn follow(exchange: &Exchange<'_>, link: &str) -> Option<Arguments> {
    let (path, query) = path_and_query(link);
    let (linked, sent) = (grouped(query), grouped(&exchange.request.query));
    let mut arguments = exchange.arguments.clone();
    arguments.query.retain(|name, value| !is_place(name, value) || linked.contains_key(name.as_str()));
    let mut placed = false;
    // Some servers echo a `+` unescaped, which then reads as a space.
    let spaced = |values: &[Cow<'_, str>]| values.iter().map(|value| value.replace('+', " ")).collect::<Vec<_>>();
    for (name, values) in &linked {
        if sent.get(name).is_some_and(|sent| spaced(sent) == spaced(values)) {
            continue;
        }
        let echoes_credential = values.iter().any(|value| matches!(exchange.masker.text(value), Cow::Owned(_)));
        let value = || match &values[..] {
            [one] => typed(one),
            several => several.iter().map(|value| typed(value)).collect(),
        };
        if echoes_credential {
            continue;
        }
        match place(exchange, &mut arguments.query, name) {
            Some(slot) => (*slot, placed) = (value(), true),
            None if is_position(name) => return None,
            None => {}
        }
    }
    let position = path::position(&exchange.operation.path, &exchange.request.path, path);
    if position.is_none() && path::ends_in_other_position(&exchange.request.path, path) {
        // Its query alone would give this page again.
        return None;
    }
    placed |= position.is_some();
    arguments.path.extend(position);
    // The same arguments again would never end.
    (placed && arguments != *exchange.arguments).then_some(arguments)
}

pub(super) fn typed(text: &str) -> Value {
    text.parse::<u32>().ok().filter(|number| number.to_string() == text).map_or_else(|| text.into(), Value::from)
}

/// Where a pair of the link's query goes among the arguments: a parameter, or a member of one.
fn place<'a>(exchange: &Exchange<'_>, query: &'a mut Map<String, Value>, name: &str) -> Option<&'a mut Value> {
    let member_of = |parameter: &Parameter| match parameter.encoding.style {
        Style::DeepObject => name.strip_prefix(&*parameter.name)?.strip_prefix('[')?.strip_suffix(']'),
        _ => (parameter.encoding.explode && is_declared(exchange.description, &parameter.schema, &[name]))
            .then_some(name),
    };
    let declared = query_parameters(exchange).any(|parameter| parameter.name == name);
    if !declared && let Some((parameter, member)) = query_parameters(exchange).find_map(|of| Some((of, member_of(of)?)))
    {
        let members = query.entry(&parameter.name).or_insert_with(|| Map::new().into()).as_object_mut()?;
        return Some(members.entry(member).or_insert(Value::Null));
    }
    let let_through = exchange.undeclared == Undeclared::Allow
        && !exchange.description.is_reserved(Location::Query, name)
        && !is_secret_name(name);
    (declared || let_through).then(|| query.entry(name).or_insert(Value::Null))
}
