//! Words as the index knows them.

use rust_stemmers::{Algorithm, Stemmer};

use crate::catalog::words::{Vocabulary, singular};

/// Words that say nothing of what is wanted.
pub const FILLERS: Vocabulary = Vocabulary(
    "a about also am an and another any anything are as at be been being both but by can could d did do does don each \
     else etc for from given had has have he her here his how i if in into is it its just let like ll m may me might \
     much must my need of on one onto or other our please re s several shall she should so some something specific \
     specified still such t than that the their them then there these they this those to too two us using ve very \
     via want was we were what when where whether which who whom whose why will with would yet you your",
);

/// The form that a word shares with its inflections.
pub fn stem(word: &str) -> String {
    // The stemmer would take these for `set`, `custom`, `contain` and so on.
    const WHOLE: Vocabulary = Vocabulary(
        "setting customer container author general meeting listing rating billing booking policy important \
         production identity community university activity severity personal experiment department position \
         statement accounting marketing user",
    );
    let word = singular(word).replace("isation", "ization");
    if WHOLE.has(&word) { word } else { Stemmer::create(Algorithm::English).stem(&word).into_owned() }
}
