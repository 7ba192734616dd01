//! Names that no argument may set: they carry credentials, frame the request or change its meaning.

use super::{Description, Location, SchemeKind};

const HEADERS: [&str; 27] = [
    "accept",
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "via",
    "x-forwarded",
    "x-host",
    "x-http-host-override",
    "x-original-host",
    "x-original-uri",
    "x-original-url",
    "x-override-url",
    "x-real-ip",
    "x-rewrite-url",
];
const HEADER_FAMILIES: [&str; 2] = ["proxy-", "x-forwarded-"];
const METHOD_OVERRIDES: [&str; 8] = [
    "_method",
    "_httpmethod",
    "$httpmethod",
    "x-http-method",
    "x-http-method-override",
    "x-method",
    "x-method-override",
    "x-original-method",
];

/// Whether a server might take `given` for `name`. Many ignore case, CGI reads `-` as `_`, PHP reads
/// `.` and a space so too, and `name[]` sets `name`.
fn passes_for(given: &str, name: &str) -> bool {
    let fold = |byte: u8| if matches!(byte, b'_' | b'.' | b' ') { b'-' } else { byte.to_ascii_lowercase() };
    let alike = |given: &str| {
        given.split_at_checked(name.len()).is_some_and(|(start, rest)| {
            (rest.is_empty() || rest.starts_with('[')) && start.bytes().map(fold).eq(name.bytes().map(fold))
        })
    };
    alike(given) || alike(given.trim_ascii())
}

/// Whether frameworks read a header, query or form field of this name as the request's method.
pub fn overrides_method(name: &str) -> bool {
    METHOD_OVERRIDES.iter().any(|known| passes_for(name, known))
}

/// Whether an argument would set one of `names`, however it is spelt.
pub fn is_among(names: &[(Location, String)], location: Location, name: &str) -> bool {
    names.iter().any(|(at, known)| *at == location && passes_for(name, known))
}

impl Description {
    /// Whether no argument may have this name. Such parameters are left out of signatures.
    pub fn is_reserved(&self, location: Location, name: &str) -> bool {
        let in_family = |family: &&str| name.get(..family.len()).is_some_and(|start| passes_for(start, family));
        let always = match location {
            Location::Path | Location::Cookie => false,
            // RFC 6750 lets a bearer token travel as `access_token`.
            Location::Query => overrides_method(name) || passes_for(name, "access_token"),
            Location::Header => {
                overrides_method(name)
                    || HEADERS.iter().any(|known| passes_for(name, known))
                    || HEADER_FAMILIES.iter().any(in_family)
            }
        };
        always
            || self.security_schemes.iter().any(|scheme| {
                matches!(&scheme.kind, SchemeKind::ApiKey { location: at, name: key } if *at == location && passes_for(name, key))
            })
    }
}
