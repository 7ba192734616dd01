//! What a reply says of its place in a list, read without parsing its items.

use http::{HeaderMap, header::LINK};
use serde::de::IgnoredAny;
use serde_json::{Value, value::RawValue};

use super::names::{OFFSETS, is_place, is_position, pointing};
use crate::call::{
    folded,
    result::{
        content::Content,
        json::{Json, Members},
    },
};

#[derive(Default)]
pub(super) struct Signs<'a> {
    list: Option<&'a str>,
    /// Links and tokens for the next page, by the name of their field.
    pub pointers: Vec<(String, Value)>,
    /// Tokens in fields that are named as a parameter might be.
    pub echoes: Vec<(String, Value)>,
    /// Whether there is a place for a pointer, and it is empty.
    pub is_last: bool,
    pub says_more: Option<bool>,
    pub last_id: Option<Value>,
    pub page: Option<u64>,
    pub counts_from_zero: bool,
    pub has_offset: bool,
    pub size: Option<u64>,
    pub pages: Option<u64>,
    pub total: Option<u64>,
}

/// Members of a page that hold its paging fields.
const CONTAINERS: [&str; 8] = ["links", "meta", "metadata", "paging", "pagination", "page", "pages", "pageinfo"];
/// An object with more members than this is data, and no wrapper around a page.
const WIDEST_WRAPPER: usize = 12;

impl<'a> Signs<'a> {
    pub fn read(headers: &HeaderMap, content: &Content<'a>) -> Self {
        let mut signs = Self::default();
        match content {
            Content::Json(json) if json.text().starts_with('[') => signs.list = Some(json.text()),
            Content::Json(json) => signs.visit(&json.members, 0),
            Content::Text(text) if text.starts_with('<') => signs.read_markup(text),
            _ => {}
        }
        if signs.list.is_none() {
            // With no list, `next` and `total` are an object's own fields.
            signs.pointers.retain(|(name, _)| pointing(name) == Some(true));
            signs = Self { pointers: signs.pointers, ..Self::default() };
        }
        signs.read_headers(headers);
        signs
    }

    fn visit(&mut self, members: &Members<'a>, depth: usize) {
        // A thing has lists of its own, and may well have a `next` or a `total`.
        let is_thing = members.iter().any(|(key, _)| key == "id");
        for &(ref key, raw) in members {
            // Without a prefix such as `@odata.` or `hydra:`.
            let name = folded(key.rsplit(['.', ':']).next().unwrap_or(key));
            match raw.as_bytes().first() {
                Some(b'[') if name.starts_with("link") && self.read_links(raw) => {}
                Some(b'[') if self.list.is_none_or(|list| list.len() < raw.len()) => self.list = Some(raw),
                Some(b'[') => {}
                Some(b'{') if pointing(&name).is_none() => {
                    if depth < 2 && (CONTAINERS.contains(&&*name) || (!is_thing && members.len() <= WIDEST_WRAPPER)) {
                        Json::read(raw).into_iter().for_each(|inner| self.visit(&inner.members, depth + 1));
                    }
                }
                _ if is_thing && pointing(&name) != Some(true) && !name.starts_with("has") => {}
                _ => self.note(&name, raw),
            }
        }
    }

    /// Takes in one field, whose value is JSON text.
    fn note(&mut self, name: &str, raw: &str) {
        let value = || serde_json::from_str::<Value>(raw).unwrap_or_default();
        let number = || raw.trim_matches('"').parse().ok();
        let mut says_more = |when: bool| {
            let said = raw.parse::<bool>().ok().map(|flag| flag == when);
            self.says_more = self.says_more.max(said);
        };
        match name {
            "hasmore" | "hasnext" | "hasnextpage" | "more" | "istruncated" => says_more(true),
            "truncated" if raw == "true" => says_more(true),
            "islast" | "islastpage" | "last" => says_more(false),
            "page" | "currentpage" | "pagenumber" => self.page = number().or(self.page),
            // Spring's name for the page, which it counts from zero.
            "number" => (self.page, self.counts_from_zero) = (number(), true),
            "perpage" | "pagesize" | "limit" => self.size = number(),
            "totalpages" | "lastpage" | "pagecount" | "numpages" => self.pages = number(),
            "total" | "totalcount" | "totalrecords" | "totalitems" | "totalelements" | "totalresults" => {
                self.total = number()
            }
            "count" => self.total = self.total.or(number()),
            "lastid" => self.last_id = Some(value()).filter(|id| !id.is_null()),
            _ if pointing(name).is_some() => self.point(name.into(), value()),
            _ if OFFSETS.contains(&name) && number().is_some() => self.has_offset = true,
            "before" | "endingbefore" | "startcursor" => {}
            _ if raw.starts_with('"') && raw.len() > 2 && number().is_none() && is_position(name) => {
                self.echoes.extend(Some((name.to_owned(), value())).filter(|(name, token)| is_place(name, token)));
            }
            _ => {}
        }
    }

    fn point(&mut self, name: String, pointer: Value) {
        match pointer {
            Value::Object(members) => {
                let is_address = |key: &str| matches!(key, "href" | "link" | "url" | "uri");
                let mut inner: Vec<_> =
                    members.into_iter().filter(|(key, _)| is_address(key) || is_position(key)).collect();
                inner.sort_by_key(|(key, value)| (!is_address(key), value.is_number()));
                inner.into_iter().for_each(|(key, value)| self.point(format!("next{}", folded(&key)), value));
            }
            Value::String(ref text) if !text.is_empty() => self.pointers.push((name, pointer)),
            _ if pointer.as_u64().is_some_and(|number| number > 0) => self.pointers.push((name, pointer)),
            _ => self.is_last = true,
        }
    }

    /// Whether the list is one of links by their relation, rather than of items.
    fn read_links(&mut self, raw: &str) -> bool {
        let links: Vec<Value> = serde_json::from_str(raw).unwrap_or_default();
        let relation = |link: &Value| link.get("rel").or(link.get("relation")).cloned();
        let are_links = links.iter().all(|link| relation(link).is_some());
        if let Some(next) = links.into_iter().find(|link| relation(link).is_some_and(|relation| relation == "next")) {
            self.point("next".into(), next);
        }
        are_links
    }

    fn read_markup(&mut self, text: &str) {
        let elements = text.split("<Next").skip(1).filter_map(|rest| rest.split_once('<')?.0.split_once('>'));
        for (name, token) in elements.filter(|(_, token)| !token.contains('&')).take(1) {
            self.note(&format!("next{}", folded(name)), &Value::from(token).to_string());
        }
    }

    fn read_headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers.iter().filter(|(name, _)| *name == LINK || name.as_str().starts_with("x-")) {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name != LINK {
                let name =
                    ["x-pagination-", "x-ms-", "x-"].iter().find_map(|prefix| name.as_str().strip_prefix(prefix));
                self.note(&folded(name.unwrap_or_default()), &Value::from(value).to_string());
            } else if let Some(link) = next_link(&value) {
                self.says_more = None;
                self.pointers.insert(
                    0,
                    ("next".into(), if link.contains('?') { link.into() } else { format!("http://{link}").into() }),
                );
            } else {
                self.is_last |= ["prev", "first"].iter().any(|relation| value.contains(relation));
            }
        }
    }

    pub fn count(&self) -> usize {
        self.list.and_then(|list| serde_json::from_str::<Vec<IgnoredAny>>(list).ok()).map_or(0, |items| items.len())
    }

    pub fn id_at_edge(&self, is_last: bool) -> Option<Value> {
        if let Some(id) = self.last_id.as_ref().filter(|_| is_last) {
            return Some(id.clone());
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.list?).ok()?;
        let item = if is_last { items.last() } else { items.first() };
        serde_json::from_str::<Value>(item?.get()).ok()?.get("id").cloned()
    }
}

/// The target of `rel="next"` in a `Link` header (RFC 8288), unless it is said to have no results.
fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find_map(|(target, parameters)| {
        let mut pairs = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, relations) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        let is_next = relations.split(['"', '\'', ' ']).any(|relation| relation.eq_ignore_ascii_case("next"));
        (is_next && !parameters.contains(r#"results="false""#)).then_some(target)
    })
}
