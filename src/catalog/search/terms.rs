//! Words as the index knows them.

use rust_stemmers::{Algorithm, Stemmer};

use crate::catalog::words::{Vocabulary, pieces, singular};

/// Words that say nothing of what is wanted.
pub const FILLERS: Vocabulary = Vocabulary(
    "a about also am an and another any anything are as at be been being both but by can could d did do does don each \
     else etc for from given had has have he her here his how i if in into is it its just let ll m may me might \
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
    let word = singular(present(word)).replace("isation", "ization");
    if WHOLE.has(&word) { word } else { Stemmer::create(Algorithm::English).stem(&word).into_owned() }
}

/// The verb whose irregular past this is, and any other word as it is.
fn present(word: &str) -> &str {
    match word {
        "bought" => "buy",
        "built" => "build",
        "frozen" => "freeze",
        "held" => "hold",
        "hidden" => "hide",
        "made" => "make",
        "paid" => "pay",
        "ran" => "run",
        "sent" => "send",
        "sold" => "sell",
        "spent" => "spend",
        "wrote" | "written" => "write",
        _ => word,
    }
}

/// The words of a text, in lower case. Chinese and Japanese have no spaces, so there each pair of
/// characters is a word.
pub fn tokens(text: &str) -> impl Iterator<Item = String> {
    let is_unspaced = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    pieces(text).flat_map(move |piece| {
        let characters: Vec<_> = if piece.contains(is_unspaced) { piece.chars().collect() } else { Vec::new() };
        let runs = characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b));
        let parts = runs.flat_map(|run| run.windows(if is_unspaced(run[0]) { run.len().min(2) } else { run.len() }));
        let parts: Vec<_> = parts.map(|part| String::from_iter(part).to_lowercase()).collect();
        parts.is_empty().then(|| piece.to_lowercase()).into_iter().chain(parts)
    })
}
