//! What each kind of evidence adds to a score. `benches/recall` shows the effect of a change.

// A word of the request, by the best place that the operation has it in. These are multiplied by its rarity.
pub const IN_NAME: f32 = 13.5;
pub const IN_PROSE: f32 = 7.7;
pub const IN_ARGUMENT: f32 = 7.6;
pub const IN_DETAIL: f32 = 6.7;
/// Added to the rarity, so that the commonest word still counts.
pub const MATCH: f32 = 1.1;

// The same word, for each place that has it.
pub const ALSO_PATH: f32 = 9.0;
pub const ALSO_TAG: f32 = 5.5;
pub const ALSO_PROSE: f32 = 3.0;
pub const ALSO_ARGUMENT: f32 = 3.5;

/// Taken off for each word that is found, so that several faint matches count for less than a good one.
pub const PER_WORD: f32 = 3.0;

// How much of the operation's own name the request accounts for. These prefer the general operation.
pub const PATH_SHARE: f32 = 10.5;
pub const SUMMARY_SHARE: f32 = 11.0;
pub const UNASKED_PATH: f32 = 9.5;

// What a word counts for, where the word itself counts for 1.
pub const SYNONYM: f32 = 0.86;
pub const SYNONYM_OF_KNOWN: f32 = 0.7;
pub const RESPELLED: f32 = 0.78;
pub const ABBREVIATED: f32 = 0.55;
pub const HALF: f32 = 0.45;
pub const PHRASE: f32 = 1.0;
pub const IN_PHRASE: f32 = 0.66;
pub const PLAIN_VERB: f32 = 0.56;
/// After a word such as "for" or "with", where a request gives its circumstances.
pub const CIRCUMSTANCE: f32 = 0.9;
pub const PROPER_NAME: f32 = 0.75;
pub const OTHER_CLAUSE: f32 = 0.4;
/// Each of a word's senses but the best, in an operation that has several.
pub const SECOND_SENSE: f32 = 0.3;

// The thesaurus's looser bonds, where a synonym counts for 1.
pub const HINT: f32 = 0.7;
pub const REVERSE: f32 = 0.55;
/// The power of the number of a word's meanings that each is divided by.
pub const AMBIGUITY: f32 = 0.12;

// What the operation does. A read for a write, or the reverse, gets nothing, and so does making what is to be undone.
pub const SAME_DEED: f32 = 25.0;
/// Either is an action such as `restart`, which any kind of write may stand for.
pub const ACTION: f32 = 21.0;
pub const CREATE_FOR_UPDATE: f32 = 15.0;
pub const UPDATE_FOR_CREATE: f32 = 8.0;
/// One deletes and the other does not.
pub const CONTRARY_DEED: f32 = 5.0;
pub const PLURAL_KEYWORDS: f32 = 8.5;

// What it is about.
pub const SAME_NUMBER: f32 = 5.0;
pub const OWN: f32 = 14.5;
/// What belongs to any one user, who may be the caller.
pub const MAYBE_OWN: f32 = 6.0;
pub const PEOPLE: f32 = 12.0;
/// A read by id, where the request points at one thing.
pub const READ_OF_ONE: f32 = 3.0;

// What counts against the operation itself.
pub const PER_VARIABLE: f32 = 2.0;
/// A read by id otherwise, since the list is needed first.
pub const READ_BY_ID: f32 = 5.0;
pub const DEPRECATED: f32 = 5.0;

/// How far below the best a hit may be and still come before the reads that supply ids.
pub const CLOSE: f32 = 37.0;
