//! From what an outside issuer says of someone to what they may do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Person;
use crate::manifest::ClaimRule;

/// The values of the claims that rules ask about.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Claims(BTreeMap<String, Vec<String>>);

impl Claims {
    pub(super) fn of(all: &Value, rules: &[ClaimRule]) -> Self {
        Self(rules.iter().map(|rule| (rule.claim.clone(), values(all, &rule.claim))).collect())
    }

    /// The subject, with the access of the best rule that fits.
    pub(super) fn person(&self, rules: &[ClaimRule], issuer: &str, subject: &str, name: &str) -> Option<Person> {
        let fits = |rule: &&ClaimRule| {
            let is_same = |value: &String| {
                rule.value == "*"
                    || *value == rule.value
                    || (rule.claim == "email" && value.eq_ignore_ascii_case(&rule.value))
            };
            self.0.get(&rule.claim).is_some_and(|values| values.iter().any(is_same))
        };
        let rule = rules.iter().filter(fits).min_by_key(|rule| std::cmp::Reverse(rule.access))?;
        // A subject means something only at its issuer, whose address holds no `#`.
        let issuer = issuer.split_once("://").map_or(issuer, |(_, rest)| rest);
        Some(Person {
            id: format!("oidc:{issuer}#{subject}").into(),
            name: name.into(),
            role: rule.access,
            targets: rule.targets.as_deref().map(Into::into),
            dispatchers: rule.dispatchers.as_deref().map(Into::into),
        })
    }
}

fn values(all: &Value, claim: &str) -> Vec<String> {
    let is_verified = all["email_verified"] == true || all["email_verified"] == "true";
    if claim == "email" && !is_verified {
        return Vec::new();
    }
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    };
    // A claim's own name may be a URL, dots and all.
    match all.get(claim).or_else(|| claim.split('.').try_fold(all, |value, key| value.get(key))) {
        Some(Value::String(words)) if matches!(claim, "scope" | "scp") => {
            words.split_whitespace().map(Into::into).collect()
        }
        Some(Value::Array(items)) => items.iter().filter_map(text).collect(),
        other => other.and_then(text).into_iter().collect(),
    }
}
