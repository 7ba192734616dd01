//! The rules of `spec.auth`.

use std::collections::HashSet;

use url::Url;

use super::{Faults, Place};
use crate::manifest::{Auth, ClaimRule, OAuth, Origin, Role, Spec, is_protected, is_redirect_uri};

pub(super) fn sources(auth: &Auth) -> Vec<(String, Option<Origin<'_>>)> {
    let tokens = auth.tokens.iter().map(|token| (format!("auth.tokens[{}]", token.name), token.origin()));
    let users = auth.users.iter().filter(|user| user.password_hash.is_none());
    let users = users.map(|user| (format!("auth.users[{}]", user.name), user.origin()));
    let mut of_oauth = Vec::new();
    if let Some(OAuth { clients, oidc, jwt, .. }) = &auth.oauth {
        of_oauth.extend(clients.iter().map(|client| (format!("clients[{}].secret", client.id), &client.secret)));
        of_oauth.extend(oidc.iter().map(|oidc| ("oidc.clientSecret".into(), &oidc.client_secret)));
        of_oauth.extend(oidc.iter().map(|oidc| ("oidc.ca".into(), &oidc.ca)));
        of_oauth.extend(jwt.iter().map(|jwt| ("jwt.ca".into(), &jwt.ca)));
    }
    let of_oauth = of_oauth
        .into_iter()
        .filter_map(|(field, secret)| Some((format!("auth.oauth.{field}"), secret.as_ref()?.origin())));
    tokens.chain(users).chain(of_oauth).collect()
}

impl Faults {
    pub(super) fn auth(&mut self, spec: &Spec, place: Place) {
        self.own_credentials(spec);
        let Some(auth) = &spec.auth else { return };
        let has_issuer = auth.oauth.as_ref().is_some_and(|oauth| oauth.oidc.is_some() || oauth.jwt.is_some());
        let admits_someone = !auth.tokens.is_empty() || !auth.users.is_empty() || has_issuer;
        self.unless(admits_someone, "auth", "give at least one token or user, or oauth.oidc or oauth.jwt");
        self.names("auth.tokens", auth.tokens.iter().map(|token| &*token.name));
        for token in &auth.tokens {
            self.reach(spec, &format!("auth.tokens[{}]", token.name), &token.targets, &token.dispatchers);
        }
        self.users(spec, auth);
        let has_store = spec.state.is_some() || place == Place::Local;
        self.unless(has_store || !auth.has_people(), "state", "people need it for their sessions and tokens");
        for origin in &auth.allowed_origins {
            let valid = Url::parse(origin).is_ok_and(|url| url.origin().is_tuple() && url.path() == "/");
            let cure = format_args!("`{origin}` is not an origin such as https://app.example.com");
            self.unless(valid, "auth.allowedOrigins", cure);
        }
        let public_url = spec.effective_public_url();
        if let Some(url) = public_url.as_ref().filter(|_| auth.has_people() || auth.oauth.is_some()) {
            let is_origin = url.path() == "/" && url.query().is_none() && url.fragment().is_none();
            self.unless(is_origin, "publicUrl", "signing in needs a host of its own, with no path");
            self.unless(is_protected(url), "publicUrl", "signing in needs https, or else localhost");
        }
        if let Some(oauth) = &auth.oauth {
            let has_address = public_url.is_some() || place == Place::Local;
            self.unless(has_address, "publicUrl", "auth.oauth needs it, or expose");
            let can_consent = oauth.clients.is_empty() || auth.has_people();
            self.unless(can_consent, "auth.oauth.clients", "nobody could connect them; give auth.users or oidc");
            self.oauth(spec, oauth);
        }
    }

    fn own_credentials(&mut self, spec: &Spec) {
        for target in &spec.targets {
            let Some(credential) = target.credential.as_ref().filter(|given| given.per_person) else { continue };
            let field = format!("targets[{}].credential", target.name);
            self.unless(!credential.has_source(), &field, "perPerson takes no source: no credential is shared");
            self.unless(target.base_url.is_some(), &field, "perPerson needs baseUrl");
            let has_people = spec.auth.as_ref().is_some_and(Auth::has_people);
            self.unless(has_people, &field, "perPerson needs people who sign in: auth.users or auth.oauth.oidc");
        }
    }

    fn users(&mut self, spec: &Spec, auth: &Auth) {
        let mut seen = HashSet::new();
        for user in &auth.users {
            let (name, field) = (&user.name, format!("auth.users[{}]", user.name));
            let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "_-.@+".contains(letter));
            let cure = "the name must be 1 to 100 letters, digits, `_`, `-`, `.`, `@` or `+`";
            self.unless(is_plain && (1..=100).contains(&name.len()), &field, cure);
            self.unless(seen.insert(name.to_lowercase()), &field, "the name is used twice; letter case is ignored");
            self.unless(
                user.password_hash.is_none() || !user.has_source(),
                &field,
                "give passwordHash or a source, not both",
            );
            self.reach(spec, &field, &user.targets, &user.dispatchers);
        }
    }

    fn oauth(&mut self, spec: &Spec, oauth: &OAuth) {
        self.names("auth.oauth.clients", oauth.clients.iter().map(|client| &*client.id));
        for client in &oauth.clients {
            let field = format!("auth.oauth.clients[{}].redirectUris", client.id);
            self.unless(!client.redirect_uris.is_empty(), &field, "give at least one");
            for uri in &client.redirect_uris {
                let cure = format_args!("`{uri}` must be https, loopback or an app's own scheme, with no fragment");
                self.unless(is_redirect_uri(uri), &field, cure);
            }
        }
        self.unless(oauth.refresh_grace.0.as_secs() <= 300, "auth.oauth.refreshGrace", "must be at most 5m");
        if let Some(oidc) = &oauth.oidc {
            self.issuer("auth.oauth.oidc.issuer", &oidc.issuer);
            self.unless(!oidc.people.is_empty(), "auth.oauth.oidc.people", "give a rule that says who may sign in");
            self.claim_rules(spec, "auth.oauth.oidc.people", &oidc.people);
        }
        if let Some(jwt) = &oauth.jwt {
            self.issuer("auth.oauth.jwt.issuer", &jwt.issuer);
            self.unless(jwt.jwks_url.as_ref().is_none_or(is_protected), "auth.oauth.jwt.jwksUrl", "must be https");
            let is_for_agents = jwt.callers.iter().all(|rule| rule.access <= Role::Write);
            self.unless(is_for_agents, "auth.oauth.jwt.callers", "a token for /mcp has `read` or `write` access only");
            self.claim_rules(spec, "auth.oauth.jwt.callers", &jwt.callers);
            let client_id = oauth.oidc.as_ref().filter(|oidc| oidc.issuer == jwt.issuer).map(|oidc| &oidc.client_id);
            let is_distinct = client_id.is_none() || jwt.audience.as_ref() != client_id;
            self.unless(is_distinct, "auth.oauth.jwt.audience", "as oidc.clientId, it would admit ID tokens");
        }
    }

    fn issuer(&mut self, field: &str, issuer: &str) {
        let is_plain = |url: Url| is_protected(&url) && url.query().is_none() && url.fragment().is_none();
        self.unless(Url::parse(issuer).is_ok_and(is_plain), field, "must be an https address with no query");
    }

    fn claim_rules(&mut self, spec: &Spec, field: &str, rules: &[ClaimRule]) {
        for rule in rules {
            self.unless(!rule.claim.is_empty() && !rule.value.is_empty(), field, "each needs a claim and a value");
            self.reach(spec, &format!("{field}[{}]", rule.value), &rule.targets, &rule.dispatchers);
        }
    }

    fn reach(&mut self, spec: &Spec, field: &str, targets: &Option<Vec<String>>, dispatchers: &Option<Vec<String>>) {
        let lists: [(_, _, Vec<_>); 2] = [
            ("targets", targets, spec.targets.iter().map(|target| &*target.name).collect()),
            ("dispatchers", dispatchers, spec.dispatchers.iter().map(|dispatcher| &*dispatcher.name).collect()),
        ];
        for (list, names, known) in lists {
            let (field, Some(names)) = (format!("{field}.{list}"), names) else { continue };
            self.unless(!names.is_empty(), &field, "name at least one, or leave it out");
            // A profile's dispatchers are checked once it has been read.
            if list == "targets" || !spec.targets.iter().any(|target| target.has_profile()) {
                names.iter().for_each(|name| self.reference(&field, name, &known));
            }
        }
    }
}
