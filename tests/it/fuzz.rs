//! The fuzz targets on seeded mutations of their seeds. `GATEWRIGHT_FUZZ_ROUNDS` makes a longer run.

mod targets;

use std::{fs, panic::catch_unwind, path::Path};

use fastrand::Rng;

const AWKWARD: [&str; 30] = [
    "null",
    "true",
    "0",
    "-1",
    "1e999",
    "0.5",
    "18446744073709551616",
    "{}",
    "[]",
    "\"\"",
    "..",
    "%2e%2e",
    "/",
    "\\\\",
    "#",
    "?",
    "&",
    "\\r\\n",
    "\\u0000",
    "\\ud800",
    "é",
    "𝄞",
    "*a",
    "&a ",
    "<<",
    "\n---\n",
    "_method",
    "api_key",
    "Host",
    "s3cr3t-value",
];

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-$".contains(byte)
}

/// Most changes swap whole words, so that most inputs still parse.
fn mutate(random: &mut Rng, input: &mut Vec<u8>) {
    let word = |random: &mut Rng| {
        let at = random.usize(..=input.len());
        let at = at + input[at..].iter().take_while(|byte| !is_word(byte)).count();
        at - input[..at].iter().rev().take_while(|byte| is_word(byte)).count()
            ..at + input[at..].iter().take_while(|byte| is_word(byte)).count()
    };
    let (place, other) = (word(random), word(random));
    let replacement = match random.u8(..10) {
        0..4 => input[other].to_vec(),
        4..7 => AWKWARD[random.usize(..AWKWARD.len())].into(),
        7 => input[place.clone()].iter().copied().cycle().take(random.usize(..2000)).collect(),
        8 => input[place.start.saturating_sub(random.usize(..40))..place.end].to_vec(),
        _ => vec![random.u8(..)],
    };
    input.splice(place, replacement);
}

fn drive(name: &str, target: fn(&[u8]) -> bool, usual_rounds: u64) {
    let rounds = std::env::var("GATEWRIGHT_FUZZ_ROUNDS").map_or(usual_rounds, |rounds| rounds.parse().unwrap());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/fuzz/seeds").join(name);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let seed = fs::read(&file).unwrap();
        assert!(target(&seed), "{} is refused as it stands", file.display());
        let survives = |round: &u64| {
            let (random, mut input) = (&mut Rng::with_seed(*round), seed.clone());
            (0..random.u8(1..4)).for_each(|_| mutate(random, &mut input));
            catch_unwind(|| target(&input)).unwrap_or_else(|_| panic!("on this input:\n{}", input.escape_ascii()))
        };
        let parsed = (0..rounds).filter(survives).count();
        assert!(parsed > 0, "no mutation of {} got past the parser", file.display());
    }
}

#[test]
fn any_description_is_refused_or_described() {
    drive("description", targets::description, 150);
}

#[test]
fn no_arguments_leave_their_operation() {
    drive("call", targets::call, 1500);
}

#[test]
fn any_reply_gives_a_bounded_result_without_the_credential() {
    drive("result", targets::result, 400);
}

#[test]
fn any_manifest_is_refused_or_read_faithfully() {
    drive("manifest", targets::manifest, 400);
}
