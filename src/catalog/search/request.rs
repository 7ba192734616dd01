//! A request's grammar, as far as word order shows it: clauses, each with a verb and an object.

use super::{
    intent::{Deeds, PLAIN_VERBS},
    scan::{Role, Word},
};
use crate::catalog::words::{Vocabulary, is_plural};

const MOST_CLAUSES: usize = 4;

/// Words that end the object and open a circumstance: "add a label *to* an issue".
pub const LINKS: Vocabulary = Vocabulary(
    "about after as at before between by called for from in inside into named of on onto since than that titled to \
     under until via where which whose with within without",
);

/// What may stand before the verb: "how do I", "I would like to".
const PREAMBLE: Vocabulary = Vocabulary(
    "please i we you can could would should d want need to let s us me help also then and now first finally just \
     automatically auto permanently quickly manually temporarily partially bulk",
);

/// What may follow a verb, and hardly a noun.
const AFTER_VERB: Vocabulary = Vocabulary("a an the my our this these those it them all every up out off someone me");

/// What asks for a list, early in a clause.
const SEVERAL: Vocabulary = Vocabulary("list all every who find search any everything everyone");

pub struct Clause {
    pub words: Vec<Word>,
    /// `None` for bare keywords.
    pub deeds: Option<Deeds>,
    pub wants_many: bool,
    /// Whether it points at one thing.
    pub wants_one: bool,
    /// Whether it speaks of the caller's own things.
    pub wants_own: bool,
    pub wants_people: bool,
}

pub fn clauses(words: &[Word]) -> Vec<Clause> {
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

impl Clause {
    fn new(all: &[Word]) -> Self {
        let mut words = after_preamble(all).to_vec();
        let verb = opening_verb(&words);
        let asks = |words: &[Word]| Deeds::of_question(text(words, 0));
        let deeds =
            trailing_verb(all).or_else(|| idiom(&words)).or(verb).or_else(|| asks(&words)).or_else(|| asks(all));
        if verb.is_some() {
            words[0].role = Role::Verb;
            // The `me` of "show me" does not say whose.
            if text(&words, 1) == "me" {
                words.remove(1);
            }
        }
        let says = |list| words.iter().any(|word| !word.is_given() && Vocabulary(list).has(&word.text));
        let (wants_own, wants_people) = (says("my mine myself i me"), says("who whom"));
        let wants_many = wants_many(&words);
        let wants_one = !wants_many && says("this specific single particular one id details detail information info");
        Self { wants_many, wants_one, wants_own, wants_people, deeds, words }
    }
}

fn text(words: &[Word], at: usize) -> &str {
    words.get(at).map_or("", |word| &word.text)
}

fn after_preamble(words: &[Word]) -> &[Word] {
    let asks_how = text(words, 0) == "how" && matches!(text(words, 1), "do" | "can" | "to" | "would" | "should");
    let words = if asks_how { &words[2..] } else { words };
    &words[words.iter().position(|word| !PREAMBLE.has(&word.text) && !is_adverb(&word.text)).unwrap_or(0)..]
}

/// "Gracefully", but not "apply".
fn is_adverb(word: &str) -> bool {
    word.ends_with("ly") && Deeds::of_verb(word).is_none()
}

fn opening_verb(words: &[Word]) -> Option<Deeds> {
    let first = words.first().filter(|word| !word.is_given())?;
    let next = text(words, 1);
    let Some(deeds) = Deeds::of_verb(&first.text) else {
        return (!first.is_filler && !is_plural(&first.text) && AFTER_VERB.has(next)).then_some(Deeds::ACT);
    };
    // "Pull requests", "open issues" and "log of a run" are things.
    let may_be_noun = (first.is_in_path || first.text == "open") && !deeds.reads() && !PLAIN_VERBS.has(&first.text);
    let opens_thing = matches!(next, "of" | "") || (is_plural(next) && !words[1].is_given());
    (!may_be_noun || !opens_thing).then_some(deeds)
}

/// Keywords come in any order: "issue comment delete".
fn trailing_verb(words: &[Word]) -> Option<Deeds> {
    let is_keywords = !words.iter().any(|word| word.is_filler);
    Deeds::of_verb(&words.last().filter(|word| is_keywords && PLAIN_VERBS.has(&word.text))?.text)
}

/// The deed of a verb whose sense the next words change.
fn idiom(words: &[Word]) -> Option<Deeds> {
    let takes_away = || words.iter().any(|word| matches!(&*word.text, "off" | "out" | "down" | "away"));
    match (text(words, 0), text(words, 1)) {
        ("give", "me") => Some(Deeds::READ),
        ("set", "up") => Some(Deeds::CREATE),
        ("get", "a") if matches!(text(words, 2), "new" | "fresh") => Some(Deeds::CREATE),
        ("kick", "off") | ("top", "up") => Some(Deeds::CREATE.or(Deeds::ACT)),
        ("back", "up") => Some(Deeds::CREATE.or(Deeds::ACT).or(Deeds::READ)),
        ("get", "rid") | ("call", "off") => Some(Deeds::DELETE),
        ("take" | "pull", _) if takes_away() => Some(Deeds::DELETE),
        ("stop", doing) if doing.ends_with("ing") => Some(Deeds::DELETE),
        ("get" | "bring", "back") => Some(Deeds::ACT),
        _ => None,
    }
}

fn wants_many(words: &[Word]) -> bool {
    let object = words.iter().skip_while(|word| word.role == Role::Verb || word.is_filler);
    let mut object = object.take_while(|word| !LINKS.has(&word.text));
    let is_several =
        |word: &Word| !word.is_given() && !word.is_filler && is_plural(&word.text) && word.text != "details";
    words.iter().take(3).any(|word| SEVERAL.has(&word.text)) || object.any(is_several)
}
