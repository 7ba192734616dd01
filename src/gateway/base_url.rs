//! Decides where a target's calls go. A description is the upstream's text, and steers no secret.

use url::Url;

use crate::manifest::Target;

/// The base URL, with no slash at its end. `server` is the description's first. The error is a
/// fault of the manifest.
pub(super) fn resolve(target: &Target, server: Option<&str>) -> Result<Url, &'static str> {
    let mut url = match &target.base_url {
        Some(given) if given.path() != "/" => given.clone(),
        Some(origin) => {
            let mut url = origin.clone();
            url.set_path(&base_path(target, server.unwrap_or_default()));
            url
        }
        None => described(target, server)?,
    };
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

/// The base URL of an operation that names a server of its own. Only that server's path counts.
pub(super) fn of_operation(target: &Target, base_url: &str, server: &str) -> Option<Url> {
    let mut url =
        Url::parse(base_url).ok().filter(|_| target.base_url.as_ref().is_none_or(|given| given.path() == "/"))?;
    url.set_path(&base_path(target, server));
    Some(url)
}

fn base_path(target: &Target, server: &str) -> String {
    let server = server.split(['?', '#']).next().unwrap_or_default();
    let is_upstreams = |from: &&Url| target.base_url.as_ref().is_none_or(|given| given.origin() == from.origin());
    // Read as text, since a host such as `{tenant}.example.com` is no valid URL.
    let path = match (from_host(server), target.openapi.url.as_ref().filter(is_upstreams)) {
        (Some(rest), _) => rest.find('/').map_or("", |at| &rest[at..]).into(),
        (None, Some(from)) if !server.is_empty() => {
            from.join(server).map(|url| url.path().to_owned()).unwrap_or_default()
        }
        (None, _) => server.trim_start_matches("./").to_owned(),
    };
    path.trim_end_matches('/').into()
}

/// The server from its host on, if it names one. Descriptions often leave the scheme out.
fn from_host(server: &str) -> Option<&str> {
    let (first, rest) = server.split_once('/').unwrap_or((server, ""));
    if first.is_empty() || first.ends_with(':') {
        return rest.strip_prefix('/');
    }
    let has_domain =
        first.rsplit_once('.').is_some_and(|(_, last)| last.len() > 1 && last.chars().all(char::is_alphabetic));
    (has_domain || first.contains([':', '{']) || first == "localhost").then_some(server)
}

fn described(target: &Target, server: Option<&str>) -> Result<Url, &'static str> {
    let from = target.openapi.url.as_ref();
    let server = server.filter(|server| !server.is_empty()).unwrap_or("/");
    let url = match from_host(server).filter(|_| !server.contains("://")) {
        Some(rest) => Url::parse(&format!("{}://{rest}", from.map_or("https", Url::scheme))).ok(),
        None => Url::options().base_url(from).parse(server).ok(),
    };
    let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains(['@', '{']);
    let url = url.filter(usable).ok_or("give it (--base-url), since the description names no server")?;
    let has_secret = target.credential.is_some() || target.tls.as_ref().is_some_and(|tls| tls.client_key.is_some());
    if has_secret && from.is_none_or(|from| from.origin() != url.origin()) {
        return Err("give it (--base-url): a credential is never sent to a server that only the description names");
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Credential, Document};

    fn resolved(base_url: Option<&str>, from: Option<&str>, signed: bool, server: &str) -> Option<String> {
        let target = Target {
            base_url: base_url.map(|url| url.parse().unwrap()),
            openapi: Document { url: from.map(|url| url.parse().unwrap()), ..Document::default() },
            credential: signed.then(Credential::default),
            ..Target::default()
        };
        resolve(&target, Some(server)).ok().map(String::from)
    }

    #[test]
    fn the_manifest_gives_the_host_and_may_give_the_path() {
        for server in [
            "/v1",
            "v1/",
            "https://other.test/v1",
            "//other.test/v1",
            "https://{tenant}.test/v1?x=1",
            "other.test/v1",
            "localhost:80/v1",
            "{host}/v1",
        ] {
            assert_eq!(resolved(Some("http://api.test"), None, true, server).unwrap(), "http://api.test/v1");
            assert_eq!(resolved(Some("http://api.test/v2"), None, true, server).unwrap(), "http://api.test/v2");
        }
    }

    #[test]
    fn a_relative_server_starts_from_the_description() {
        let from = Some("http://api.test/docs/openapi.json");
        assert_eq!(resolved(Some("http://api.test"), from, true, "v1.0").unwrap(), "http://api.test/docs/v1.0");
        assert_eq!(resolved(Some("http://other.test"), from, true, "v1").unwrap(), "http://other.test/v1");
        assert_eq!(resolved(None, from, true, "//api.test/v1").unwrap(), "http://api.test/v1");
        assert_eq!(resolved(None, None, false, "//api.test/v1").unwrap(), "https://api.test/v1");
    }

    #[test]
    fn a_credential_follows_the_description_only_to_its_own_origin() {
        let from = Some("https://api.test/openapi.json");
        assert_eq!(resolved(None, from, true, "/v1").unwrap(), "https://api.test/v1");
        assert_eq!(resolved(None, from, true, "https://other.test/v1"), None);
        assert_eq!(resolved(None, None, true, "https://other.test/v1"), None);
        assert_eq!(resolved(None, None, false, "https://other.test/v1").unwrap(), "https://other.test/v1");
    }
}
