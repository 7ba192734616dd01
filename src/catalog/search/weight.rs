//! What each kind of evidence adds to a score. `benches/recall.rs` shows the effect of a change.

// A word of the request, by where the operation has it. These add up, and are multiplied by the word's rarity.
pub const ANYWHERE: f32 = 1.6;
pub const IN_TEXT: f32 = 0.5;
pub const IN_NAME: f32 = 1.6;
pub const IN_PATH: f32 = 1.1;
pub const IN_SUMMARY: f32 = 0.8;
pub const IN_TAG: f32 = 0.6;
pub const IN_PROSE: f32 = 0.4;

// The same word, however common it is.
pub const MATCH: f32 = 0.6;
pub const OBJECT_IN_PATH: f32 = 0.6;
pub const OBJECT_IS_SUBJECT: f32 = 0.5;
pub const VERB_IS_SUBJECT: f32 = 0.6;

// How much of the operation's own name the request accounts for. These prefer the general operation.
pub const PATH_SHARE: f32 = 2.0;
pub const SUMMARY_SHARE: f32 = 2.8;
pub const UNASKED_PATH: f32 = 1.5;

// What a word counts for, where the word itself counts for 1.
pub const SYNONYM: f32 = 0.8;
pub const SYNONYM_OF_KNOWN: f32 = 0.67;
pub const RESPELLED: f32 = 0.75;
pub const ABBREVIATED: f32 = 0.55;
pub const COMPOUND: f32 = 0.9;
pub const PLAIN_VERB: f32 = 0.5;
pub const OTHER_VERB: f32 = 0.95;
pub const CIRCUMSTANCE: f32 = 0.97;
pub const PROPER_NAME: f32 = 0.5;
pub const OTHER_CLAUSE: f32 = 0.3;

// The operation itself.
pub const SAME_SIDE: f32 = 2.6;
pub const SAME_DEED: f32 = 2.3;
pub const OTHER_DEED: f32 = 1.2;
pub const OPPOSITE: f32 = 1.0;
pub const SAME_NUMBER: f32 = 0.8;
pub const OWN: f32 = 2.3;
pub const PEOPLE: f32 = 2.8;
pub const PER_VARIABLE: f32 = 0.25;
pub const PER_STEP: f32 = 0.15;
pub const PROMINENCE: f32 = 0.15;
pub const DEPRECATED: f32 = 0.9;

/// How far below the best a hit may be and still come before the operations that supply ids.
pub const CLOSE: f32 = 5.0;
