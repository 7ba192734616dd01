//! Which operations have which words, and where.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    intent::Deeds,
    names::Names,
    terms::{FILLERS, stem, tokens},
    thesaurus,
};
use crate::{
    catalog::words::singular,
    openapi::{Description, Operation, Wording, one_line},
};

/// Past this, a description speaks of permissions and limits more than of what the operation does.
const OPENING_BYTES: usize = 320;
const PROSE_BYTES: usize = 1200;

/// The parts of an operation that a word can be in, as bits.
pub mod place {
    pub const PATH: u8 = 1;
    pub const SUMMARY: u8 = 1 << 1;
    pub const ID: u8 = 1 << 2;
    pub const TAG: u8 = 1 << 3;
    /// The opening of the description.
    pub const PROSE: u8 = 1 << 4;
    pub const ARGUMENT: u8 = 1 << 5;
    /// The rest of the description, what is said of tags and arguments, and the fields of the reply.
    pub const DETAIL: u8 = 1 << 6;
    /// The last step of the path, which is in [`PATH`] too.
    pub const LAST_STEP: u8 = 1 << 7;

    pub const NAME: u8 = PATH | SUMMARY | ID;
    pub const TEXT: u8 = NAME | TAG | PROSE;
}

/// A stem's number.
pub type TermId = usize;

/// A term in one operation.
#[derive(Clone, Copy)]
pub struct Mention {
    pub operation: u32,
    pub places: u8,
}

impl Mention {
    /// `weight` if the term is in any of these places, and else nothing.
    pub fn within(self, places: u8, weight: f32) -> f32 {
        if self.places & places == 0 { 0.0 } else { weight }
    }
}

#[derive(Default)]
pub struct Survey {
    pub stems: HashMap<String, TermId>,
    /// Each word as it is written.
    pub spellings: HashMap<String, TermId>,
    /// By term, in the order of the operations.
    pub mentions: Vec<Vec<Mention>>,
    compounds: BTreeMap<String, Vec<String>>,
    initials: BTreeMap<String, Vec<String>>,
    /// The terms of each text that many operations may share, such as the name of a field.
    shared: HashMap<String, Vec<TermId>>,
}

impl Survey {
    pub fn add(
        &mut self,
        description: &Description,
        tag_prose: &HashMap<String, String>,
        operation: &Operation,
        names: &Names<'_>,
    ) {
        let at = |places| Mention { operation: operation.index as u32, places };
        names.path.words().for_each(|word| self.note_text(word, at(place::PATH)));
        names.summary.iter().for_each(|word| self.note_text(word, at(place::SUMMARY)));
        names.id.iter().for_each(|word| self.note_text(word, at(place::ID)));
        operation.tags.iter().for_each(|tag| self.note_text(tag, at(place::TAG)));
        let last_step = names.path.steps.last().into_iter().flat_map(|step| &step.words);
        last_step.for_each(|word| self.note_text(word, at(place::LAST_STEP)));
        let prose = one_line(&description.prose(operation), PROSE_BYTES);
        let (opening, rest) = prose.split_at(prose.floor_char_boundary(OPENING_BYTES));
        self.note_text(opening, at(place::PROSE));
        self.note_shared(rest, at(place::DETAIL));
        for said in operation.tags.iter().filter_map(|tag| tag_prose.get(tag)) {
            self.note_shared(said, at(place::DETAIL));
        }
        description.wording(operation, &mut |text, wording| match wording {
            Wording::Argument => self.note_shared(text, at(place::ARGUMENT)),
            Wording::Detail => self.note_shared(text, at(place::DETAIL)),
        });
        self.compounds.extend(names.compounds.iter().cloned());
        if let Some((initials, words)) = names.initials() {
            self.initials.entry(initials).or_insert(words);
        }
    }

    /// The words that each compound is written for, by its singular, and likewise initials that spell no known word.
    pub fn expansions(&self) -> HashMap<String, Vec<String>> {
        let is_word = |text: &str| {
            let stem = stem(text);
            self.stems.contains_key(&stem)
                || thesaurus::has(&stem)
                || FILLERS.has(text)
                || Deeds::of_verb(text).is_some()
        };
        let initials = self.initials.iter().filter(|(initials, _)| !is_word(initials));
        initials.chain(&self.compounds).map(|(short, words)| (singular(short), words.clone())).collect()
    }

    /// `me` in a path says whose, and elsewhere says nothing.
    pub fn drop_fillers(&mut self) {
        for (_, term) in self.spellings.iter().filter(|(word, _)| FILLERS.has(word)) {
            self.mentions[*term].retain(|mention| mention.places & place::PATH != 0);
        }
    }

    fn note_text(&mut self, text: &str, mention: Mention) {
        for word in tokens(text) {
            let term = self.term(word);
            note(&mut self.mentions[term], mention);
        }
    }

    fn note_shared(&mut self, text: &str, mention: Mention) {
        if !self.shared.contains_key(text) {
            let terms = tokens(text).filter(|word| !FILLERS.has(word)).map(|word| self.term(word)).collect();
            self.shared.insert(text.into(), terms);
        }
        self.shared[text].iter().for_each(|term| note(&mut self.mentions[*term], mention));
    }

    fn term(&mut self, word: String) -> TermId {
        *self.spellings.entry(word).or_insert_with_key(|word| {
            *self.stems.entry(stem(word)).or_insert_with(|| {
                self.mentions.push(Vec::new());
                self.mentions.len() - 1
            })
        })
    }
}

fn note(mentions: &mut Vec<Mention>, mention: Mention) {
    match mentions.last_mut() {
        Some(last) if last.operation == mention.operation => last.places |= mention.places,
        _ => mentions.push(mention),
    }
}
