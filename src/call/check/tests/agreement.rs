//! The walker beside the `jsonschema` crate, on seeded schemas and values.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{CheckRules, api, checked_by};
use crate::manifest::Undeclared;

const KEYS: [&str; 3] = ["a", "b", "c"];

fn value(random: &mut Rng, depth: usize) -> Value {
    match random.usize(..if depth == 0 { 5 } else { 8 }) {
        0 => random.choice([json!(null), json!(true), json!(false)]).unwrap(),
        1 | 2 => random.choice([json!(-1), json!(0), json!(2), json!(3), json!(2.5), json!(4.0)]).unwrap(),
        3 | 4 => random.choice(["", "a", "ab", "köln", "2", "true", "[2]"]).into(),
        5 => (0..random.usize(..3)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.usize(..4)).map(|_| (KEYS[random.usize(..3)], value(random, depth - 1))).collect(),
    }
}

fn schema(random: &mut Rng, depth: usize) -> Value {
    let inner = |random: &mut Rng| schema(random, depth - 1);
    match random.usize(..if depth == 0 { 7 } else { 14 }) {
        0 => json!({"type": "integer", "minimum": random.i8(-1..3)}),
        1 => json!({"type": "number", "exclusiveMaximum": random.i8(0..5), "multipleOf": random.choice([0.5, 2.0])}),
        2 => json!({"type": ["string", "null"], "maxLength": random.u8(..5)}),
        3 => json!({"type": "string", "pattern": random.choice(["^a", "^.{4}$", "[0-9]"])}),
        4 => json!({"enum": [value(random, 1), value(random, 0), 4]}),
        5 => json!({"type": "boolean"}),
        6 => json!({"minLength": 2, "maxProperties": 1}),
        7 => json!({"type": "array", "items": inner(random), "minItems": random.u8(..2), "uniqueItems": random.bool()}),
        8 => json!({"prefixItems": [inner(random)], "items": inner(random)}),
        9 => json!({"anyOf": [inner(random), inner(random)]}),
        10 => json!({"anyOf": [inner(random), {"type": "null"}]}),
        11 => {
            json!({"allOf": [{"properties": {"a": inner(random)}}, {"properties": {"b": inner(random)}, "required": ["a"]}]})
        }
        12 => json!({"type": "object", "properties": {"a": inner(random)}, "additionalProperties": inner(random)}),
        _ => json!({"properties": {"a": inner(random), "b": inner(random)}, "additionalProperties": random.bool()}),
    }
}

#[test]
fn what_passes_is_valid_and_what_is_valid_passes() {
    let random = &mut Rng::with_seed(2);
    let rules = CheckRules { undeclared: Undeclared::Allow, ..CheckRules::default() };
    let (mut passed, mut refused) = (0, 0);
    for _ in 0..600 {
        let schema = json!({"type": "object", "properties": {"v": schema(random, 3)}});
        let oracle = jsonschema::draft202012::new(&schema).unwrap();
        let operation = json!({"requestBody": {"content": {"application/json": {"schema": schema}}}});
        let description = api("post", &operation.to_string(), "{}");
        for _ in 0..30 {
            let given = json!({"v": value(random, 3)});
            match checked_by(&rules, &description, json!({"body": given})) {
                Ok(mended) => {
                    assert!(oracle.is_valid(&mended["body"]), "{given} passed as {mended} under {schema}");
                    assert_eq!(checked_by(&rules, &description, mended.clone()), Ok(mended));
                    passed += 1;
                }
                Err(faults) => {
                    // Where a schema with no `type` has `items`, JSON text is held to them as the list it means.
                    let is_list_as_text = given.to_string().contains(r#""[2]""#);
                    assert!(
                        is_list_as_text || !oracle.is_valid(&given),
                        "{given} is valid under {schema}, but: {faults}"
                    );
                    refused += 1;
                }
            }
        }
    }
    assert!(passed > 3000 && refused > 3000, "{passed} passed and {refused} were refused");
}
