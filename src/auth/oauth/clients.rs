//! Who a client is, where it may be sent back to, and how it proves itself.

use http::HeaderMap;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use url::Url;

use super::{OAuthError, Parameters};
use crate::{
    auth::{Authority, People, basic},
    manifest::{host_of, is_redirect_uri, is_this_machine, percent_decoded},
    store::digest,
};

/// Starts the id of a client that registered itself.
pub(super) const REGISTERED: &str = "gwi_";
pub(super) const UNKNOWN: OAuthError = OAuthError::new("invalid_client", "this gateway does not know that client_id");

/// Who vouches for a client's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance {
    /// The gateway's owner.
    Manifest,
    /// The host in its id.
    Document,
    /// Nobody.
    Registration,
}

#[derive(Clone, Debug)]
pub struct Client {
    pub id: String,
    pub provenance: Provenance,
    pub(super) details: Details,
}

/// A registered client's id is this, sealed, and must fit in a URL.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Details {
    #[serde(rename = "n")]
    pub name: String,
    #[serde(rename = "r")]
    pub redirect_uris: Vec<String>,
    #[serde(rename = "s")]
    pub secret_digest: Option<String>,
}

/// What a request to the token or revocation endpoint shows of its client.
pub struct Proof {
    pub client_id: String,
    pub needs_secret: bool,
    pub is_right: bool,
}

impl Client {
    pub fn name(&self) -> &str {
        &self.details.name
    }

    /// The address to send a person back to, if the client has registered it.
    pub(super) fn redirect_uri<'a>(&'a self, given: Option<&'a str>) -> Option<&'a str> {
        match (given, &*self.details.redirect_uris) {
            (Some(given), registered) => registered.iter().any(|uri| is_same_place(uri, given)).then_some(given),
            (None, [only]) => Some(only),
            (None, _) => None,
        }
    }
}

/// Exact, but for the port of a loopback address, which an app learns only as it starts (RFC 8252).
fn is_same_place(registered: &str, given: &str) -> bool {
    fn without_port(uri: &str) -> Option<(&str, &str)> {
        Url::parse(uri).ok().filter(|url| is_this_machine(url) && is_redirect_uri(uri))?;
        let rest = uri.strip_prefix("http://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        Some((host_of(authority), path))
    }
    registered == given || without_port(registered).is_some_and(|place| Some(place) == without_port(given))
}

impl People {
    /// `None` where the manifest does not, or no longer, admit such a client.
    pub fn provenance(&self, client_id: &str) -> Option<Provenance> {
        if self.oauth.clients.iter().any(|client| client.id == client_id) {
            Some(Provenance::Manifest)
        } else if client_id.starts_with("https://") {
            self.oauth.metadata_documents.then_some(Provenance::Document)
        } else {
            (self.oauth.dynamic_registration && client_id.starts_with(REGISTERED)).then_some(Provenance::Registration)
        }
    }
}

impl Authority<'_> {
    /// A client of the manifest, or one that has registered.
    pub fn client(&self, id: &str) -> Result<Client, OAuthError> {
        let provenance = self.people.provenance(id).ok_or(UNKNOWN)?;
        let details = match self.people.oauth.clients.iter().find(|client| client.id == id) {
            Some(known) => Details {
                name: known.name.clone().unwrap_or_else(|| id.into()),
                redirect_uris: known.redirect_uris.clone(),
                secret_digest: self.people.client_secrets.get(id).cloned(),
            },
            None => {
                let sealed = self.store.keys().open_text(REGISTERED, self.gateway, id).ok_or(UNKNOWN)?;
                serde_json::from_slice(&sealed).map_err(|_| UNKNOWN)?
            }
        };
        Ok(Client { id: id.into(), provenance, details })
    }

    /// The id of the client that calls the token or revocation endpoint.
    pub(super) fn authenticate(&self, headers: &HeaderMap, form: &Parameters) -> Result<String, OAuthError> {
        let Proof { client_id, is_right, .. } = self.proof(headers, form)?;
        is_right.then_some(client_id).ok_or(OAuthError::new("invalid_client", "the client secret is missing or wrong"))
    }

    pub fn proof(&self, headers: &HeaderMap, form: &Parameters) -> Result<Proof, OAuthError> {
        let in_header = basic(headers).map(|(id, secret)| (form_decoded(&id), secret));
        let (id, secret) = match (in_header, form.one("client_id")?, form.one("client_secret")?) {
            (Some(_), _, Some(_)) => return Err(OAuthError::invalid_request("the client authenticates in two ways")),
            (Some((id, _)), Some(other), _) if id != other => {
                return Err(OAuthError::invalid_request("client_id differs from the Authorization header"));
            }
            (Some(pair), ..) => pair,
            (None, Some(id), secret) => (id.into(), secret.unwrap_or_default().into()),
            (None, None, _) => return Err(OAuthError::new("invalid_client", "client_id is missing")),
        };
        // A document is public, so its client has no secret, and need not be fetched again.
        let is_document = self.people.provenance(&id) == Some(Provenance::Document);
        let expected = if is_document { None } else { self.client(&id)?.details.secret_digest };
        // RFC 6749 has a secret in the header form-encoded, and many clients send it as it is.
        let is_right = expected.as_ref().map_or(secret.is_empty(), |expected| {
            let fits = |given: &String| bool::from(expected.as_bytes().ct_eq(digest(given.as_bytes()).as_bytes()));
            [form_decoded(&secret), secret].iter().any(fits)
        });
        Ok(Proof { client_id: id, needs_secret: expected.is_some(), is_right })
    }
}

fn form_decoded(text: &str) -> String {
    percent_decoded(&text.replace('+', " ")).into_owned()
}
