//! Turns an upstream's pointer to its next page into arguments.
//!
//! A link is never fetched as given: behind a proxy it names another host, and it is untrusted.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::{Map, Value, value::RawValue};
use url::form_urlencoded;

use super::{
    Exchange,
    content::Content,
    json::{Json, Members},
    select::is_declared,
};
use crate::{
    call::{Arguments, encode::plain, folded, is_secret_name},
    manifest::Undeclared,
    openapi::{Location, Parameter, Style},
};

pub(super) enum Onward {
    Page(Arguments),
    /// More exists, but no arguments reach it.
    Unreachable,
}

/// Members of a page that hold its paging fields.
const CONTAINERS: [&str; 10] =
    ["links", "meta", "metadata", "paging", "pagination", "page", "pages", "pageinfo", "responsemetadata", "cursors"];
/// Parameters that say where in a list to start, the likeliest to take an opaque token first.
const CURSORS: [&str; 9] = [
    "cursor",
    "pagetoken",
    "after",
    "startingafter",
    "startcursor",
    "continuationtoken",
    "marker",
    "skiptoken",
    "pagecursor",
];
const COUNTERS: [&str; 7] = ["page", "pagenumber", "offset", "pageoffset", "skip", "start", "startat"];

fn is_position(name: &str) -> bool {
    let name = folded(name);
    CURSORS.contains(&&*name) || COUNTERS.contains(&&*name) || matches!(&*name, "before" | "endingbefore" | "continue")
}

pub(super) fn find(exchange: &Exchange<'_>, content: &Content<'_>) -> Option<Onward> {
    let links = exchange.reply.headers.get_all(http::header::LINK);
    if let Some(link) = links.iter().filter_map(|links| links.to_str().ok()).find_map(next_link) {
        return Some(by_link(exchange, link));
    }
    let Content::Json(json) = content else { return None };
    let page = Page::read(&json.members)?;
    if page.says_more == Some(false) {
        return None;
    }
    let mut more = page.says_more == Some(true);
    for (name, pointer) in &page.pointers {
        let onward = match pointer.as_str() {
            Some(link) if is_link(link) => by_link(exchange, link),
            _ => by_token(exchange, name, pointer),
        };
        match onward {
            Onward::Page(_) => return Some(onward),
            Onward::Unreachable => more = true,
        }
    }
    let by_last_id = || {
        query_parameters(exchange).find(|parameter| folded(&parameter.name) == "startingafter")?;
        Some(set_first_of(exchange, &["startingafter"], &page.last_id()?))
    };
    more.then(|| by_last_id().unwrap_or(Onward::Unreachable))
}

fn is_link(text: &str) -> bool {
    text.starts_with("http://")
        || text.starts_with("https://")
        || text.split_once('?').is_some_and(|(_, query)| query.contains('='))
}

/// The target of `rel="next"` in a `Link` header (RFC 8288).
fn next_link(header: &str) -> Option<&str> {
    header.split('<').filter_map(|link| link.split_once('>')).find_map(|(target, parameters)| {
        let mut parameters = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, relations) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        relations.split(['"', '\'', ' ']).any(|relation| relation.eq_ignore_ascii_case("next")).then_some(target)
    })
}

/// The paging fields of a reply, read without parsing its items.
#[derive(Default)]
struct Page<'a> {
    list: Option<&'a str>,
    pointers: Vec<(String, Value)>,
    says_more: Option<bool>,
}

impl<'a> Page<'a> {
    fn read(members: &Members<'a>) -> Option<Self> {
        let mut page = Self::default();
        page.visit(members, 0);
        // Without a list, `next` is the object's own field.
        page.list.is_some().then_some(page)
    }

    fn visit(&mut self, members: &Members<'a>, depth: usize) {
        let wraps = members.len() == 1;
        for &(ref key, raw) in members {
            let name = folded(key);
            match raw.as_bytes().first() {
                Some(b'[') if name == "links" => self.pointers.extend(listed_next(raw).map(|link| (name, link))),
                Some(b'[') if self.list.is_none_or(|list| list.len() < raw.len()) => self.list = Some(raw),
                Some(b't' | b'f') if matches!(&*name, "hasmore" | "hasnext" | "hasnextpage" | "more") => {
                    self.says_more = Some(raw == "true");
                }
                _ if is_pointer(&name) => self.pointers.extend(pointer(raw).map(|pointer| (name, pointer))),
                Some(b'{')
                    if depth < 2
                        && (wraps || CONTAINERS.contains(&&*name) || matches!(&*name, "data" | "embedded")) =>
                {
                    Json::read(raw).into_iter().for_each(|inner| self.visit(&inner.members, depth + 1));
                }
                _ => {}
            }
        }
    }

    fn last_id(&self) -> Option<Value> {
        let items: Vec<&RawValue> = serde_json::from_str(self.list?).ok()?;
        serde_json::from_str::<Value>(items.last()?.get()).ok()?.get("id").cloned()
    }
}

fn is_pointer(name: &str) -> bool {
    let after_next = name.trim_start_matches("odata").strip_prefix("next");
    after_next.map_or(matches!(name, "continue" | "continuationtoken" | "endcursor"), |rest| {
        matches!(rest.trim_start_matches("page"), "" | "url" | "uri" | "link" | "href" | "token") || is_position(rest)
    })
}

/// A pointer's value, unless it is one of the ways to say that there is no next page.
fn pointer(raw: &str) -> Option<Value> {
    let value: Value = serde_json::from_str(raw).ok()?;
    let value = ["href", "link", "url", "uri", "after"].iter().find_map(|key| value.get(key)).unwrap_or(&value);
    let points = value.as_str().map_or(value.as_u64().is_some_and(|number| number > 0), |text| !text.is_empty());
    points.then(|| value.clone())
}

fn listed_next(raw: &str) -> Option<Value> {
    let links: Vec<Value> = serde_json::from_str(raw).ok()?;
    links.iter().find(|link| link["rel"] == "next")?.get("href").cloned()
}

fn query_parameters<'a>(exchange: &Exchange<'a>) -> impl Iterator<Item = &'a Parameter> + use<'a> {
    exchange.signature.parameters.iter().filter(|parameter| parameter.location == Location::Query)
}

fn by_token(exchange: &Exchange<'_>, field: &str, token: &Value) -> Onward {
    let is_number = plain(token).parse::<u64>().is_ok();
    let by_kind: &[&str] = if is_number { &COUNTERS } else { &CURSORS };
    let by_name: &[&str] = &[field, field.trim_start_matches("next"), field.trim_start_matches("nextpage")];
    // A bare `next` does not say what it counts, and a page number is no offset.
    let says_kind = is_number && !matches!(by_name[1], "" | "cursor" | "token");
    set_first_of(exchange, &[by_name, if says_kind { &[] } else { by_kind }].concat(), token)
}

/// Puts the token in the first of these arguments that the operation has, in its query or body.
fn set_first_of(exchange: &Exchange<'_>, names: &[&str], token: &Value) -> Onward {
    let mut arguments = exchange.arguments.clone();
    for wanted in names {
        if let Some(parameter) = query_parameters(exchange).find(|parameter| folded(&parameter.name) == *wanted) {
            arguments.query.retain(|name, _| !is_position(name));
            arguments.query.insert(parameter.name.clone(), token.clone());
            break;
        }
        if let Some(name) = body_field(exchange, wanted)
            && let Value::Object(body) = arguments.body.get_or_insert_with(|| Map::new().into())
        {
            body.insert(name, token.clone());
            break;
        }
    }
    moved_on(exchange, arguments)
}

fn body_field(exchange: &Exchange<'_>, wanted: &str) -> Option<String> {
    let schema = &exchange.signature.bodies.first()?.schema;
    exchange.description.flatten(schema).fields().into_keys().find(|name| folded(name) == wanted).map(Into::into)
}

/// The same arguments again would never end.
fn moved_on(exchange: &Exchange<'_>, arguments: Arguments) -> Onward {
    let alike = |a: &Map<String, Value>, b: &Map<String, Value>| {
        a.len() == b.len()
            && a.iter().all(|(name, value)| b.get(name).is_some_and(|other| plain(value) == plain(other)))
    };
    let sent = exchange.arguments;
    let same =
        alike(&arguments.query, &sent.query) && alike(&arguments.path, &sent.path) && arguments.body == sent.body;
    if same { Onward::Unreachable } else { Onward::Page(arguments) }
}

fn grouped(query: &str) -> IndexMap<Cow<'_, str>, Vec<Cow<'_, str>>> {
    let mut grouped = IndexMap::<_, Vec<_>>::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        grouped.entry(name).or_default().push(value);
    }
    grouped
}

fn by_link(exchange: &Exchange<'_>, link: &str) -> Onward {
    let link = link.split('#').next().unwrap_or_default();
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let (linked, sent) = (grouped(query), grouped(&exchange.request.query));
    let mut arguments = exchange.arguments.clone();
    arguments.query.retain(|name, value| value.is_object() || !is_position(name) || linked.contains_key(name.as_str()));
    let mut placed = page_in_path(exchange, path, &mut arguments);
    for (name, values) in linked.iter().filter(|(name, values)| sent.get(*name) != Some(*values)) {
        let echoes_credential = values.iter().any(|value| matches!(exchange.masker.text(value), Cow::Owned(_)));
        let value = match &values[..] {
            [one] => typed(one),
            several => several.iter().map(|value| typed(value)).collect(),
        };
        if echoes_credential {
            continue;
        }
        match place(exchange, &mut arguments.query, name) {
            Some(slot) => (*slot, placed) = (value, true),
            None if is_position(name) => return Onward::Unreachable,
            None => {}
        }
    }
    if placed { moved_on(exchange, arguments) } else { Onward::Unreachable }
}

fn typed(text: &str) -> Value {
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

/// Follows a link such as `/items/page/3`, where the last segment is a position.
fn page_in_path(exchange: &Exchange<'_>, linked: &str, arguments: &mut Arguments) -> bool {
    let last = |path| str::trim_end_matches(path, '/').rsplit('/').next().unwrap_or_default();
    let (sent, linked) = (last(&exchange.request.path), last(linked));
    let position = arguments.path.iter_mut().find(|(name, value)| is_position(name) && plain(value) == sent);
    let position = position.filter(|_| !linked.is_empty());
    position
        .map(|(_, value)| *value = typed(&percent_encoding::percent_decode_str(linked).decode_utf8_lossy()))
        .is_some()
}
