//! Where a redirect leads, and whether that is a sign-in page.

use url::Url;

use crate::call::{Reply, folded};

pub(super) fn target(from: &Url, reply: &Reply) -> Option<Url> {
    let location = reply.headers.get(http::header::LOCATION);
    let location = location.filter(|_| matches!(reply.status.as_u16(), 301..=303 | 307 | 308))?;
    let mut target = from.join(str::from_utf8(location.as_bytes()).ok()?).ok()?;
    // The client would turn these into a credential of the upstream's choosing.
    let _ = (target.set_username(""), target.set_password(None));
    Some(target)
}

pub(super) fn is_sign_in(url: &Url) -> bool {
    const PLACES: [&str; 12] = [
        "login",
        "logon",
        "signin",
        "signon",
        "sso",
        "saml",
        "auth",
        "authorize",
        "authenticate",
        "oauth",
        "oauth2",
        "session",
    ];
    const WAYS_BACK: [&str; 8] =
        ["redirecturi", "redirecturl", "redirectto", "returnto", "returnurl", "rd", "samlrequest", "responsetype"];
    let is_place = |word: &str| PLACES.contains(&&*folded(word));
    let has_parameter = |names: &[&str]| url.query_pairs().any(|(name, _)| names.contains(&&*folded(&name)));
    let last = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let page = [".html", ".htm", ".php", ".aspx", ".jsp", ".action"].iter().find_map(|end| last.strip_suffix(end));
    is_place(page.unwrap_or(last))
        || url.domain().and_then(|domain| domain.split_once('.')).is_some_and(|(subdomain, _)| is_place(subdomain))
        || has_parameter(&WAYS_BACK)
        || (has_parameter(&["next", "redirect"]) && url.path().split('/').any(is_place))
}

/// Whether a page is a sign-in form, whatever its address.
pub(super) fn asks_for_password(reply: &Reply) -> bool {
    let fields: [&[u8]; 3] = [b"type=\"password\"", b"type='password'", b"type=password"];
    crate::openapi::essence(reply.content_type()).eq_ignore_ascii_case("text/html")
        && fields.iter().any(|field| memchr::memmem::find(&reply.body, field).is_some())
}
