//! Text as people write it: saved by any editor, and with typos.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// Decodes a file as UTF-8, or as its byte order mark says. `None` if it is not valid text.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// Text from a URL with its `%XX` undone. Bytes that are no UTF-8 become U+FFFD.
pub fn percent_decoded(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'%') { percent_decode_str(text).decode_utf8_lossy() } else { text.into() }
}

/// Text with its ASCII letters in lower case, which copies only what has a capital.
pub fn lowered(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

/// The host of `HOST:PORT`, exactly as it is written.
pub fn host_of(authority: &str) -> &str {
    let split = authority.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    split.map_or(authority, |(host, _)| host)
}

/// The known name that `given` was most likely meant to be, if any is close.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE: f64 = 0.7;
    // Comparing costs the product of the lengths, and no typo is this long.
    let given = given[..given.floor_char_boundary(256)].to_lowercase();
    known
        .into_iter()
        .map(|name| {
            let lower = name.to_lowercase();
            let likeness = strsim::jaro_winkler(&given, &lower);
            (name, likeness, strsim::normalized_damerau_levenshtein(&given, &lower))
        })
        .filter(|(_, likeness, _)| *likeness >= CLOSE)
        .min_by(|a, b| (b.1 + b.2).total_cmp(&(a.1 + a.2)))
        .map(|(name, ..)| name)
}
