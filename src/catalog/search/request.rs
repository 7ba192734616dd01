//! A request's grammar, as far as word order shows it: clauses, each with a verb and an object.

use super::{
    intent::{Deeds, PLAIN_VERBS},
    terms::{FILLERS, tokens},
};
use crate::catalog::words::{Vocabulary, is_plural};

const MOST_WORDS: usize = 48;
const MOST_CLAUSES: usize = 4;

/// Words that end the object and open a circumstance: "add a label *to* an issue".
const LINKS: Vocabulary = Vocabulary(
    "about as at by called for from in inside into named of on onto that to under via where which whose with within",
);

/// What may stand before the verb: "how do I", "I would like to".
const PREAMBLE: Vocabulary = Vocabulary(
    "please i we you can could would should d want need to let s us me help also then and now first finally just",
);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Verb,
    Object,
    Circumstance,
    /// Quoted or capitalised, so more likely a value than a word of the API.
    Name,
}

#[derive(Clone)]
pub struct Word {
    pub text: String,
    pub role: Role,
    /// Whether the API names anything by it.
    is_term: bool,
    follows_pause: bool,
}

pub struct Clause {
    pub words: Vec<Word>,
    /// `None` for bare keywords.
    pub deeds: Option<Deeds>,
    pub wants_many: bool,
    /// Whether it speaks of the caller's own things.
    pub wants_own: bool,
    pub wants_people: bool,
}

/// `is_term` says whether the API names anything by a word.
pub fn clauses(request: &str, is_term: impl Fn(&str) -> bool) -> Vec<Clause> {
    let words = scan(request, is_term);
    let mut clauses = Vec::new();
    let mut start = 0;
    for at in 1..words.len() {
        let is_joined = words[at].follows_pause || matches!(&*words[at - 1].text, "and" | "then");
        if is_joined && opening_verb(&words[at..]).is_some() && at > start + 1 && clauses.len() + 1 < MOST_CLAUSES {
            clauses.push(Clause::new(&words[start..at]));
            start = at;
        }
    }
    clauses.push(Clause::new(&words[start..]));
    clauses
}

fn scan(request: &str, is_term: impl Fn(&str) -> bool) -> Vec<Word> {
    const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

    let mut words = Vec::new();
    let (mut is_quoted, mut follows_pause, mut opens_sentence) = (false, false, true);
    for token in request.split_whitespace().take(MOST_WORDS) {
        is_quoted |= token.starts_with(QUOTES);
        let is_capitalised = token.starts_with(char::is_uppercase) && token.contains(char::is_lowercase);
        for text in tokens(token) {
            let is_term = is_term(&text);
            let is_name = is_quoted || (is_capitalised && !opens_sentence && !is_term && !FILLERS.has(&text));
            let role = if is_name { Role::Name } else { Role::Circumstance };
            words.push(Word { text, role, is_term, follows_pause: std::mem::take(&mut follows_pause) });
        }
        is_quoted &= !token.trim_end_matches([',', '.', ';', '?', '!']).ends_with(QUOTES);
        opens_sentence = token.ends_with(['.', '?', '!']);
        follows_pause = opens_sentence || token.ends_with([',', ';']);
    }
    words.truncate(MOST_WORDS);
    words
}

fn opening_verb(words: &[Word]) -> Option<Deeds> {
    let first = words.first().filter(|word| word.role != Role::Name)?;
    let next = words.get(1).map_or("", |word| &word.text);
    match Deeds::of_verb(&first.text) {
        // "Pull requests" and "issue labels" are things.
        Some(deeds) if first.is_term && is_plural(next) && !deeds.reads() && !PLAIN_VERBS.has(&first.text) => None,
        Some(deeds) => Some(deeds),
        // Whatever stands before an article is a verb.
        None => (!FILLERS.has(&first.text) && Vocabulary("a an the my our this").has(next)).then_some(Deeds::ACT),
    }
}

impl Clause {
    fn new(words: &[Word]) -> Self {
        let text = |at: usize| words.get(at).map_or("", |word| &*word.text);
        let asks_how = text(0) == "how" && matches!(text(1), "do" | "can" | "to" | "would" | "should");
        let skipped = if asks_how { 2 } else { 0 };
        let start = (skipped..words.len()).find(|at| !PREAMBLE.has(text(*at))).unwrap_or(skipped);
        let verb = opening_verb(&words[start..]);
        let deeds = match (text(start), text(start + 1)) {
            ("give", "me") => Some(Deeds::READ),
            ("get", "rid") => Deeds::of_verb("rid"),
            ("get" | "bring", "back") => Deeds::of_verb("restore"),
            ("set", "up") => Deeds::of_verb("create"),
            (first, _) => verb.or_else(|| Deeds::of_question(first)),
        };
        // Keywords come in any order: "issue comment delete".
        let is_keywords = !words.iter().any(|word| FILLERS.has(&word.text));
        let trailing = words.last().filter(|word| is_keywords && PLAIN_VERBS.has(&word.text));
        let deeds = trailing.and_then(|word| Deeds::of_verb(&word.text)).or(deeds);

        let mut words = words[start..].to_vec();
        if verb.is_some() {
            words[0].role = Role::Verb;
            // The `me` of "show me" does not say whose.
            if words.get(1).is_some_and(|word| word.text == "me") {
                words.remove(1);
            }
        }
        let mut wants_many = words.iter().take(3).any(|word| matches!(&*word.text, "list" | "all" | "every" | "who"));
        let is_filler = |word: &&mut Word| word.role == Role::Verb || FILLERS.has(&word.text);
        for word in words.iter_mut().skip_while(is_filler).take_while(|word| !LINKS.has(&word.text)) {
            if word.role != Role::Name && !FILLERS.has(&word.text) {
                word.role = Role::Object;
                wants_many |= is_plural(&word.text);
            }
        }
        let says = |list| words.iter().any(|word| word.role != Role::Name && Vocabulary(list).has(&word.text));
        Self { wants_own: says("my mine myself i me"), wants_people: says("who whom"), words, deeds, wants_many }
    }

    /// Each circumstance as a request of its own, since "the song now playing" has to be looked up.
    pub fn references(&self) -> impl Iterator<Item = Self> {
        let phrases = self.words.split(|word| word.role != Role::Name && LINKS.has(&word.text));
        let telling = |phrase: &&[Word]| phrase.iter().filter(|word| !FILLERS.has(&word.text)).count() > 1;
        let phrases =
            phrases.map(|phrase| &phrase[usize::from(phrase.first().is_some_and(|w| w.role == Role::Verb))..]);
        phrases.filter(telling).map(|words| Self { deeds: Some(Deeds::READ), wants_many: true, ..Self::new(words) })
    }
}
