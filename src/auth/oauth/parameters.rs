//! The parameters of an OAuth request, from a query or a form.

use url::form_urlencoded;

use super::OAuthError;

pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// One with no value counts as left out (RFC 6749, 3.1).
    pub fn parse(encoded: &[u8]) -> Self {
        Self(
            form_urlencoded::parse(encoded)
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(given, _)| given == name).map(|(_, value)| &**value)
    }

    pub fn one(&self, name: &str) -> Result<Option<&str>, OAuthError> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (first, None) => Ok(first),
            _ => Err(OAuthError::invalid_request("a parameter is given more than once")),
        }
    }

    pub(super) fn required(&self, name: &str, if_missing: &'static str) -> Result<&str, OAuthError> {
        self.one(name)?.ok_or(OAuthError::invalid_request(if_missing))
    }
}
