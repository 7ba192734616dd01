//! What APIs call the parts of paging. Every name here is [`folded`].

use serde_json::Value;

use crate::call::{folded, plain};

/// Parameters that take an opaque token, the likeliest first.
pub(super) const CURSORS: &[&str] = &[
    "cursor",
    "pagetoken",
    "paginationtoken",
    "nexttoken",
    "after",
    "startingafter",
    "startcursor",
    "continuationtoken",
    "marker",
    "skiptoken",
    "pagecursor",
];
pub(super) const PAGE_NUMBERS: &[&str] = &["page", "pagenumber"];
pub(super) const OFFSETS: &[&str] = &["offset", "pageoffset", "skip", "startat", "start"];
const OTHERS: &[&str] = &["before", "endingbefore", "continue"];

/// Whether a parameter of this name may say where in a list to start.
pub(super) fn is_position(name: &str) -> bool {
    let name = folded(name);
    [CURSORS, PAGE_NUMBERS, OFFSETS, OTHERS].iter().any(|names| names.contains(&&*name))
}

/// Whether this argument does. With a date or a time, `start`, `before` and `after` are filters.
pub(super) fn is_place(name: &str, value: &Value) -> bool {
    let is_moment = || {
        let text = plain(value);
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        (digits == text.len() && matches!(digits, 10 | 13))
            || (digits > 0 && text[digits..].starts_with(['-', '/', '.', 'T']))
    };
    let may_filter = ["start", "before", "after"].iter().any(|filter| name.eq_ignore_ascii_case(filter));
    !value.is_object() && is_position(name) && !(may_filter && is_moment())
}

pub(super) fn is_link(text: &str) -> bool {
    text.starts_with("http://")
        || text.starts_with("https://")
        || text.split_once('?').is_some_and(|(_, query)| query.contains('='))
}

/// Whether a field points to the next page, and if so whether its name leaves no doubt of that.
pub(super) fn pointing(name: &str) -> Option<bool> {
    let Some(rest) = name.strip_prefix("next") else {
        let is_link_to_more = name.starts_with("more") && name.ends_with("url");
        return (is_link_to_more || matches!(name, "continue" | "continuationtoken" | "endcursor")).then_some(false);
    };
    match rest.trim_start_matches("page") {
        "" | "url" | "uri" | "link" | "href" | "recordsurl" => Some(rest.starts_with("page")),
        other => (other == "token" || is_position(rest) || is_position(other)).then_some(true),
    }
}
