//! Made-up strings and numbers that are likely to meet a schema. The caller tests each.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Number, Value};

use super::example::count;
use crate::openapi::{Flat, Types};

const LONGEST: usize = 1024;

/// The likeliest first, with at least `spare` more than one where the schema leaves room.
pub(super) fn scalars(flat: &Flat<'_>, spare: usize) -> Vec<Value> {
    let types = flat.types();
    let mut values = Vec::new();
    if types.has(Types::STRING) {
        values.extend(strings(flat, spare).into_iter().map(Value::from));
    }
    if types.has(Types::INTEGER) {
        values.extend(numbers(flat, spare).into_iter().map(Value::from));
    }
    values.extend([true, false].map(Value::from));
    values
}

fn strings(flat: &Flat<'_>, spare: usize) -> Vec<String> {
    let usual = match flat.get("format").and_then(Value::as_str).unwrap_or_default() {
        "date-time" => "2030-01-31T09:00:00Z",
        "date" => "2030-01-31",
        "time" => "09:00:00Z",
        "duration" => "PT1H",
        "uuid" => "3fa85f64-5717-4562-b3fc-2c963f66afa6",
        "email" => "name@example.com",
        "uri" | "url" => "https://example.com/",
        "hostname" => "example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "byte" => "SGVsbG8=",
        _ => "text",
    };
    let least = count(flat, "minLength").min(LONGEST);
    let mut strings = vec![usual.to_owned()];
    strings.extend((0..=spare).map(|extra| "x".repeat(least.max(1) + extra)));
    let patterns = flat.all("pattern").filter_map(Value::as_str);
    for pattern in patterns.filter_map(|pattern| regex_syntax::parse(pattern).ok()) {
        // The first repeats take up the length that is lacking.
        let shortest = matching(&pattern, 0).len();
        let lacking = least.max(1).saturating_sub(shortest);
        strings.extend((lacking..=lacking + spare).chain([0]).map(|extra| matching(&pattern, extra)));
        strings.push(matching(&pattern, 0) + &"x".repeat(lacking));
    }
    strings.push(String::new());
    strings
}

fn matching(pattern: &Hir, mut extra: usize) -> String {
    let mut text = String::new();
    write_match(pattern, &mut text, &mut extra, &mut (8 * LONGEST));
    text
}

fn write_match(pattern: &Hir, text: &mut String, extra: &mut usize, steps: &mut usize) {
    *steps = if text.len() > LONGEST { 0 } else { steps.saturating_sub(1) };
    match pattern.kind() {
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            let plain = ('a'..='z').chain('1'..='9').chain('A'..='Z').chain('!'..='~').find(holds);
            text.extend(plain.or(class.iter().next().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) => {
            let least = repetition.min as usize;
            let more = repetition.max.map_or(*extra, |most| (*extra).min(most as usize - least));
            *extra -= more;
            for _ in 0..least + more {
                if *steps == 0 {
                    return;
                }
                write_match(&repetition.sub, text, extra, steps);
            }
        }
        HirKind::Capture(capture) => write_match(&capture.sub, text, extra, steps),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_match(part, text, extra, steps)),
        HirKind::Alternation(ways) => {
            let way = ways.iter().find(|way| way.properties().minimum_len() != Some(0)).or(ways.first());
            way.into_iter().for_each(|way| write_match(way, text, extra, steps));
        }
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

fn numbers(flat: &Flat<'_>, spare: usize) -> Vec<Number> {
    let written: Vec<_> = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"]
        .into_iter()
        .flat_map(|keyword| flat.all(keyword))
        .filter_map(Value::as_number)
        .collect();
    let bounds: Vec<f64> = written.iter().filter_map(|bound| bound.as_f64()).take(8).collect();
    let step = flat.get("multipleOf").and_then(Value::as_f64).unwrap_or(1.0);
    let offsets = || (0..=spare + 1).flat_map(|offset| [offset as f64, -(offset as f64)]);
    let near =
        [1.0].iter().chain(&bounds).flat_map(|bound| offsets().map(move |by| ((bound / step).round() + by) * step));
    let between = bounds.iter().flat_map(|a| bounds.iter().map(move |b| a.midpoint(*b)));
    near.chain(between)
        .filter_map(|number| number.to_string().parse().ok())
        .chain(written.into_iter().cloned())
        .collect()
}
