//! A request as words, with its names and values told apart from the rest.

use core::net::IpAddr;

use super::{
    index::Index,
    survey::place,
    terms::{FILLERS, stem, tokens},
};
use crate::catalog::words::{Vocabulary, is_plural, singular};

const MOST_WORDS: usize = 48;
const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
const PAUSES: [char; 6] = [',', ';', ':', '.', '?', '!'];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The verb that opens a clause.
    Verb,
    /// Quoted, capitalised or numbered, so more likely a value than a word of the API.
    Name,
    /// What a value is an instance of: `email` for `kim@example.com`.
    StandIn,
    Other,
}

#[derive(Clone)]
pub struct Word {
    pub text: String,
    pub stem: String,
    pub role: Role,
    /// Whether it says nothing of which operation is wanted.
    pub is_filler: bool,
    pub is_in_path: bool,
    pub follows_pause: bool,
}

impl Word {
    /// Whether the request gives it as data, and not as part of its grammar.
    pub fn is_given(&self) -> bool {
        matches!(self.role, Role::Name | Role::StandIn)
    }
}

pub fn words(request: &str, index: &Index) -> Vec<Word> {
    let mut words = Vec::<Word>::new();
    let (mut is_quoted, mut follows_pause, mut opens_sentence) = (false, false, true);
    for token in request.split_whitespace().take(MOST_WORDS) {
        if token == "like" && words.last().is_some_and(|word| matches!(&*word.text, "would" | "d")) {
            continue;
        }
        is_quoted |= token.starts_with(QUOTES);
        let unpaused = token.trim_end_matches(PAUSES);
        let bare = unpaused.trim_matches(QUOTES);
        let stand_in = kind_of_value(bare);
        let is_capitalised = bare.starts_with(char::is_uppercase) && bare.contains(char::is_lowercase);
        let is_introduced = words.last().is_some_and(|word| matches!(&*word.text, "called" | "named" | "titled"));
        for text in tokens(stand_in.unwrap_or(bare)).flat_map(|text| spelt_out(text, index)) {
            let stem = stem(&text);
            let is_in_path = index.stems.get(&stem).is_some_and(|term| index.terms[*term].is_in(place::PATH));
            let is_filler = FILLERS.has(&text) || text.bytes().all(|byte| byte.is_ascii_digit());
            let is_proper = !is_filler && (is_introduced || (is_capitalised && !opens_sentence && !is_in_path));
            let role = match stand_in {
                Some(_) => Role::StandIn,
                None if is_quoted || is_proper || is_code(bare) => Role::Name,
                None => Role::Other,
            };
            let follows_pause = std::mem::take(&mut follows_pause);
            words.push(Word { text, stem, role, is_filler, is_in_path, follows_pause });
        }
        is_quoted &= !unpaused.ends_with(QUOTES);
        opens_sentence = token.ends_with(['.', '?', '!']);
        follows_pause = token.ends_with(PAUSES);
    }
    words.truncate(MOST_WORDS);
    words
}

/// The words of a compound or of initials, in the same number, and any other word as it is.
fn spelt_out(text: String, index: &Index) -> Vec<String> {
    let Some(mut words) = index.expansions.get(&singular(&text)).cloned() else { return vec![text] };
    if let Some(last) = words.last_mut().filter(|_| !is_plural(&text)) {
        *last = singular(last);
    }
    words
}

/// `web-01` or `PROJ-142`, but not a path.
fn is_code(token: &str) -> bool {
    token.contains(|c: char| c.is_ascii_digit()) && token.contains(['-', ':', '#']) && !token.contains('/')
}

/// What an API would call a value, where its form shows that.
fn kind_of_value(token: &str) -> Option<&'static str> {
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let ending = token.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase();
    let ends_in = |endings| !token.starts_with('/') && Vocabulary(endings).has(&ending);
    match token {
        _ if token.contains("://") => Some("url"),
        _ if token.contains('@') && !ending.is_empty() => Some("email"),
        _ if token.split('/').next()?.parse::<IpAddr>().is_ok() => Some("ip"),
        _ if token.strip_prefix('+').is_some_and(is_number) => Some("phone"),
        _ if token.strip_prefix(['$', '€', '£']).is_some_and(is_number) => Some("amount"),
        _ if ends_in("com org net io") => Some("domain"),
        _ if ends_in("pdf txt md csv json yaml yml xml zip doc docx xlsx html js ts py") => Some("file"),
        _ if ends_in("jpg jpeg png gif") => Some("image"),
        _ => None,
    }
}
