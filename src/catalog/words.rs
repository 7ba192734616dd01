//! Identifiers and prose as lower-case English words.

/// Splits at punctuation and at changes of case: `getHTTPStatus_v2` is `get`, `http`, `status`, `v2`.
pub fn words(text: &str) -> Vec<String> {
    pieces(text).map(str::to_lowercase).collect()
}

/// The words of [`words`], in their own case.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|mut run| {
        std::iter::from_fn(move || {
            let bytes = run.as_bytes();
            let starts_word = |&at: &usize| {
                // One capital before a word (`OAuth`) and a plural `s` (`IDs`) do not end an acronym.
                let ends_acronym =
                    || at > 1 && bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase) && &bytes[at + 1..] != b"s";
                bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || ends_acronym())
            };
            let (word, rest) = run.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            run = rest;
            (!word.is_empty()).then_some(word)
        })
    })
}

/// A list of words, written with spaces between them.
#[derive(Clone, Copy)]
pub struct Vocabulary(pub &'static str);

impl Vocabulary {
    pub fn has(self, word: &str) -> bool {
        let list = self.0.as_bytes();
        !word.is_empty()
            && memchr::memmem::find_iter(list, word).any(|at| {
                (at == 0 || list[at - 1] == b' ') && list.get(at + word.len()).is_none_or(|next| *next == b' ')
            })
    }

    /// The first of `words` that is in the list.
    pub fn find<'a>(self, words: impl IntoIterator<Item = &'a String>) -> Option<&'a str> {
        words.into_iter().map(String::as_str).find(|word| self.has(word))
    }

    pub fn any<'a>(self, words: impl IntoIterator<Item = &'a String>) -> bool {
        self.find(words).is_some()
    }
}

/// The singular of a plural noun, and any other word as it is.
pub fn singular(word: &str) -> String {
    const UNCHANGED: Vocabulary = Vocabulary(
        "series news species alias canvas as is has dns tls sms cors https aws gcs ios os kms sys this previous",
    );
    const PLAIN_S: Vocabulary = Vocabulary("movies cookies caches menus skus cpus gpus apis uris emojis wikis");
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let without = |letters: usize| word[..word.len() - letters].to_owned();
    match word {
        "people" => "person".into(),
        "children" => "child".into(),
        "indices" => "index".into(),
        "analyses" => "analysis".into(),
        _ if word.len() < 3 || !word.ends_with('s') => word.into(),
        _ if PLAIN_S.has(word) => without(1),
        _ if ends(&["ss", "us", "is"]) || UNCHANGED.has(word) => word.into(),
        _ if ends(&["ies"]) => without(3) + "y",
        _ if ends(&["sses", "xes", "ches", "shes", "tuses", "iases"]) => without(2),
        _ => without(1),
    }
}

pub fn is_plural(word: &str) -> bool {
    singular(word) != word
}
