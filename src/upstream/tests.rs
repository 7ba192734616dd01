use std::time::Duration;

use http::HeaderMap;
use proptest::{prelude::*, test_runner::RngSeed};
use url::Url;

use super::{Client, SignIn, Tls, Upstream, pool::Pool, redirect, secret_parts};
use crate::{
    call::Request,
    manifest::{Credential, OAuthClient},
    openapi::{Location, SchemeKind, SecurityScheme},
};

fn scheme(kind: SchemeKind, description: &str) -> SecurityScheme {
    SecurityScheme { name: "scheme".into(), description: description.into(), kind }
}

fn key(location: Location, name: &str, description: &str) -> SecurityScheme {
    scheme(SchemeKind::ApiKey { location, name: name.into() }, description)
}

fn chosen(credential: &Credential, secret: &str, schemes: &[SecurityScheme]) -> Result<String, &'static str> {
    let base_url = Url::parse("https://api.test/v1").unwrap();
    SignIn::choose(credential, secret, schemes, &base_url).map(|way| way.to_string())
}

#[test]
fn the_scheme_that_fits_the_credential_is_chosen() {
    let schemes = [
        scheme(SchemeKind::Basic, ""),
        key(Location::Cookie, "sessionid", ""),
        key(Location::Header, "Sudo", ""),
        key(Location::Query, "access_token", ""),
        key(Location::Header, "Authorization", r#"Put "Token" and a space before it."#),
    ];
    let plain = Credential::default();
    assert_eq!(chosen(&plain, "abc", &schemes).unwrap(), "header `Authorization: Token …`");
    assert_eq!(chosen(&plain, "Token abc", &schemes).unwrap(), "header `Authorization: …`");
    assert_eq!(chosen(&plain, "ada:abc", &schemes).unwrap(), "basic authentication");
    assert_eq!(chosen(&plain, "abc", &schemes[..4]).unwrap(), "query parameter `access_token`");
    assert_eq!(chosen(&plain, "abc", &[]).unwrap(), "header `Authorization: Bearer …`");
}

#[test]
fn a_description_cannot_send_the_secret_to_another_origin() {
    let at = |url: &str| [scheme(SchemeKind::ClientCredentials { token_url: url.into() }, "")];
    let (plain, oauth) =
        (Credential::default(), Credential { oauth: Some(OAuthClient::default()), ..Credential::default() });
    assert_eq!(chosen(&plain, "id:abc", &at("/token")).unwrap(), "OAuth client credentials, at https://api.test/token");
    assert_eq!(chosen(&plain, "id:abc", &at("https://other.test/token")).unwrap(), "header `Authorization: Bearer …`");
    assert!(chosen(&oauth, "id:abc", &at("https://other.test/token")).unwrap_err().contains("tokenUrl"));
}

#[test]
fn each_secret_part_is_masked_by_itself() {
    assert_eq!(secret_parts("ada:hunter22"), ["ada:hunter22", "hunter22"]);
    assert_eq!(secret_parts("Bearer hunter22"), ["Bearer hunter22", "hunter22"]);
    assert_eq!(secret_parts("hunter22:X"), ["hunter22:X", "hunter22"]);
}

#[test]
fn sign_in_pages_are_told_from_moved_data() {
    let is_sign_in = |url| redirect::is_sign_in(&Url::parse(url).unwrap());
    assert!(is_sign_in("https://api.test/accounts/login/?next=/api/"));
    assert!(is_sign_in("https://api.test/users/sign_in"));
    assert!(is_sign_in("https://id.test/?rd=https://api.test/"));
    for path in ["authors/7", "files/session.log", "docs/login.md", "api/auth/me/", "v2/oauth/apps"] {
        assert!(!redirect::is_sign_in(&format!("https://api.test/{path}").parse().unwrap()), "{path}");
    }
}

#[test]
fn each_runtime_keeps_a_client_of_its_own() {
    let (pool, url) =
        (Pool::new(&Tls::default(), Duration::from_secs(1), None).unwrap(), "http://api.test".parse().unwrap());
    let runtimes = [(); 3].map(|()| tokio::runtime::Builder::new_current_thread().build().unwrap());
    let clients = || runtimes.each_ref().map(|runtime| runtime.block_on(async { &raw const *pool.to(&url) }));
    let [first, second, third] = clients();
    assert!(first != second && second != third && third != first);
    assert_eq!(clients(), [first, second, third]);
}

fn client() -> Client {
    Client::new(&Tls::default(), Duration::from_secs(1), 1).unwrap()
}

#[test]
fn only_the_origin_of_a_served_address_counts() {
    let upstream = Upstream::serving(client(), &"https://ada:x@api.test:8443/a?b#c".parse().unwrap(), HeaderMap::new());
    let url = upstream.url(&Request { path: "/d".into(), ..Request::default() });
    assert_eq!(url.as_str(), "https://api.test:8443/d");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_request_goes_to_its_base_url_and_path_as_one_text(
        base in "https?://api\\.test(:81)?(/v1|/a%20b){0,2}/?",
        path in "(/(/|a|@|:|;|é|%2F|%2e|\\.|'){0,4}){1,3}",
        query in "(a|=|&|\\?|/|%23|'|é){0,6}",
    ) {
        let whole = format!("{}{path}{}{query}", base.trim_end_matches('/'), if query.is_empty() { "" } else { "?" });
        let upstream = Upstream::new(client(), base.parse().unwrap(), HeaderMap::new());
        prop_assert_eq!(upstream.url(&Request { path, query, ..Request::default() }), Url::parse(&whole).unwrap());
    }
}
