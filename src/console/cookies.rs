//! The console's cookies.

use std::time::Duration;

use cookie::{Cookie, SameSite};
use http::{HeaderMap, HeaderName, header};

use crate::gateway::Gateway;

#[derive(Clone, Copy)]
pub(super) struct Jar(&'static str);

pub(super) const SESSION: Jar = Jar("gatewright-session");
/// Random, and there before anyone signs in. Forms are tied to it.
pub(super) const BROWSER: Jar = Jar("gatewright-browser");
/// A sign-in that is away at the identity provider.
pub(super) const TRIP: Jar = Jar("gatewright-trip");

pub(super) fn is_secure(gateway: &Gateway) -> bool {
    gateway.manifest().spec.effective_public_url().is_some_and(|url| url.scheme() == "https")
}

impl Jar {
    /// The prefix keeps a neighbouring host from setting it.
    fn name(self, gateway: &Gateway) -> String {
        [if is_secure(gateway) { "__Host-" } else { "" }, self.0].concat()
    }

    pub fn get(self, gateway: &Gateway, headers: &HeaderMap) -> Option<String> {
        let name = self.name(gateway);
        // Another program on this host may have set a cookie that is not ASCII.
        let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().into())
    }

    /// `Lax`, since people arrive by links from clients and chats, and must be known when they do.
    pub fn set(self, gateway: &Gateway, value: &str, life: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(gateway), value)).path("/").http_only(true).same_site(SameSite::Lax);
        let cookie = cookie.secure(is_secure(gateway)).max_age(life.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.to_string())
    }

    pub fn clear(self, gateway: &Gateway) -> (HeaderName, String) {
        self.set(gateway, "", Duration::ZERO)
    }
}
