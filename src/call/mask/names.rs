//! Which field names plainly say that they hold a secret.

use serde_json::Value;

use crate::call::folded;

const SECRET_ENDINGS: [&str; 17] = [
    "password",
    "passwords",
    "passwordhash",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "secretaccesskey",
    "apikey",
    "apikeys",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "authkey",
    "authorization",
    "authorizationheader",
    "token",
];

/// Words that make a token a place in a list rather than a credential.
const PAGING_WORDS: [&str; 13] = [
    "page", "pagin", "next", "prev", "continu", "cursor", "sync", "delta", "skip", "scroll", "resume", "start",
    "idempot",
];

pub fn is_secret_name(name: &str) -> bool {
    if !could_end_a_secret_name(name.as_bytes()) {
        return false;
    }
    let name = folded(name);
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !(name.ends_with("token") && is_about_paging(&name))
}

fn is_about_paging(folded: &str) -> bool {
    PAGING_WORDS.iter().any(|word| folded.contains(word))
}

/// Whether the value of `parent.key` is a secret. A flag such as `has_password` is not.
pub(super) fn hides(parent: &str, key: &str, value: &Value, marked: &[String]) -> bool {
    let filled = !value.is_null() && value != "";
    if marked.iter().any(|field| field == key) {
        return filled;
    }
    if !filled || !is_secret_name(key) {
        return false;
    }
    let is_token = folded(key).ends_with("token");
    match value {
        Value::String(_) => !(key.eq_ignore_ascii_case("token") && is_about_paging(&folded(parent))),
        Value::Number(_) => !is_token,
        Value::Array(items) => items.iter().any(Value::is_string),
        _ => false,
    }
}

/// A test of the last three letters, which nearly all names fail.
fn could_end_a_secret_name(name: &[u8]) -> bool {
    const LAST_THREE: [[u8; 3]; SECRET_ENDINGS.len()] = {
        let mut all = [[0; 3]; SECRET_ENDINGS.len()];
        let mut index = 0;
        while index < all.len() {
            all[index] = *SECRET_ENDINGS[index].as_bytes().last_chunk().expect("endings are longer");
            index += 1;
        }
        all
    };
    name.last_chunk::<3>().is_some_and(|end| LAST_THREE.contains(&end.map(|letter| letter.to_ascii_lowercase())))
}

/// Whether JSON text may have a key that is secret. It errs only towards yes.
pub(super) fn may_occur(json: &str, marked: &[String]) -> bool {
    let bytes = json.as_bytes();
    memchr::memchr_iter(b':', bytes).any(|colon| {
        let Some(before) = bytes[..colon].trim_ascii_end().strip_suffix(b"\"") else { return false };
        let is_named_so = || {
            let start = memchr::memrchr(b'"', before).map_or(0, |quote| quote + 1);
            is_secret_name(&json[start..before.len()])
        };
        marked.iter().any(|field| before.ends_with(field.as_bytes()))
            || could_end_a_secret_name(before) && is_named_so()
    })
}
