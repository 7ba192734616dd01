use http::{HeaderMap, HeaderName};

use super::check;
use crate::manifest::{Auth, Manifest, Spec};

fn refusal(auth: bool, headers: &[(&'static str, &str)]) -> Option<&'static str> {
    let auth = auth.then(|| Auth { allowed_origins: vec!["https://app.test".into()], ..Auth::default() });
    let mut manifest =
        Manifest::new("home", Spec { auth, public_url: "https://mcp.test".parse().ok(), ..Spec::default() });
    manifest.metadata.namespace = Some("tools".into());
    let headers = headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
    check(&manifest, &["extra.test".into()], &HeaderMap::from_iter(headers)).err().map(|refusal| refusal.reason)
}

#[test]
fn with_auth_the_gateway_answers_to_its_own_names() {
    let own =
        ["home:8080", "home.tools", "home.tools.svc", "HOME.tools.svc.cluster.local.:80", "mcp.test", "extra.test"];
    for host in own.into_iter().chain(["10.0.0.7:8080", "[::1]:8080", "localhost"]) {
        assert_eq!(refusal(true, &[("host", host)]), None, "{host}");
    }
    for host in ["", "other.test", "home.test", "home.tools.test", "home.tools.svc.other.test", "localhost.other.test"]
    {
        assert_eq!(refusal(true, &[("host", host)]), Some("host"), "{host}");
    }
}

#[test]
fn without_auth_only_loopback_is_served_and_never_through_a_proxy() {
    assert_eq!(refusal(false, &[("host", "127.0.0.1:8080")]), None);
    for host in ["home", "mcp.test", "extra.test", "10.0.0.7"] {
        assert_eq!(refusal(false, &[("host", host)]), Some("host"), "{host}");
    }
    for header in ["forwarded", "x-forwarded-for", "x-forwarded-proto"] {
        assert_eq!(refusal(false, &[("host", "localhost"), (header, "x")]), Some("tunnel"), "{header}");
    }
}

#[test]
fn a_page_needs_the_gateways_origin_or_a_listed_one() {
    for origin in ["https://mcp.test", "https://app.test", "http://home"] {
        assert_eq!(refusal(true, &[("host", "home"), ("origin", origin)]), None, "{origin}");
    }
    for origin in ["null", "https://other.test", "http://app.test", "http://localhost"] {
        assert_eq!(refusal(true, &[("host", "home"), ("origin", origin)]), Some("origin"), "{origin}");
    }
    assert_eq!(refusal(false, &[("host", "localhost"), ("origin", "https://mcp.test")]), Some("origin"));
}
