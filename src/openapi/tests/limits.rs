use serde_json::json;

use super::{first_signature, gzip, keys, load, taking};
use crate::openapi::{Description, LARGEST_DOCUMENT, LoadError};

fn refusal(text: String) -> String {
    Description::parse(text.into()).unwrap_err().to_string()
}

#[test]
fn a_gzip_bomb_stops_at_the_size_limit() {
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(8 * (LARGEST_DOCUMENT >> 20));
    assert!(matches!(Description::parse(bomb), Err(LoadError::TooLarge)));
}

#[test]
fn aliases_cannot_multiply_without_end() {
    let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    let text = format!("openapi: 3.0.0\na0: &a0 [x]\n{}", levels.collect::<String>());
    assert!(refusal(text).contains("aliases expand past the limit of 32 MiB"));
    assert!(refusal("openapi: 3.0.0\na: &a [*a]".into()).contains("a value that holds it"));
}

#[test]
fn deep_yaml_is_refused() {
    assert!(refusal(format!("openapi: 3.0.0\na:\n {}x", "- ".repeat(100_000))).contains("limit"));
    assert!(refusal(format!("openapi: 3.0.0\na: {}", "[".repeat(100_000))).contains("limit"));
}

#[test]
fn deep_json_costs_only_the_operation_that_holds_it() {
    let schema = format!("{}{{}}{}", r#"{"items":"#.repeat(50_000), "}".repeat(50_000));
    let deep =
        format!(r#"{{"post": {{"requestBody": {{"content": {{"application/json": {{"schema": {schema}}}}}}}}}}}"#);
    let description = load(&format!(r#"{{"openapi": "3.0.0", "paths": {{"/a": {deep}, "/b": {{"get": {{}}}}}}}}"#));
    assert_eq!(keys(&description), ["POST /a", "GET /b"]);
    assert!(first_signature(&description).problems[0].contains("limit"));
}

#[test]
fn reference_cycles_end() {
    let to = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let description =
        taking(&json!({"allOf": [to("A"), to("C")]}), &json!({"A": to("B"), "B": to("A"), "C": {"allOf": [to("C")]}}));
    assert!(description.flatten(&first_signature(&description).bodies[0].schema).fields().is_empty());
    assert!(description.problems_of(&description.operations[0], &mut Default::default())[0].contains("cycle"));
    assert!(load("{openapi: 3.0.0, paths: {/a: {$ref: '#/paths/~1a'}}}").problems[0].contains("cycle"));
}

#[test]
fn what_is_shared_by_reference_cannot_multiply_without_end() {
    let long = "x".repeat(1 << 20);
    let paths: serde_json::Value = (0..1000).map(|n| (format!("/{n}"), json!({"$ref": "#/item"}))).collect();
    let shared = load(&json!({"openapi": "3.0.0", "paths": paths, "item": {"get": {"x-long": long}}}).to_string());
    assert!(shared.operations.len() < 200 && shared.problems[0].contains("128 MiB of shared text"));

    let named = load(&json!({"openapi": "3.0.0", "paths": {"/a": {"get": {"operationId": long}}}}).to_string());
    assert!(named.operations.is_empty() && named.problems[0].contains("limit of 4096 bytes"));

    let paths = json!({"/a": {"get": {"parameters": vec![json!({"$ref": "#/one"}); 1000]}}});
    let one = json!({"name": "a", "in": "query", "description": long});
    let copied = load(&json!({"openapi": "3.0.0", "paths": paths, "one": one}).to_string());
    assert!(first_signature(&copied).problems[0].contains("limit on what references copy"));
}

#[test]
fn a_costly_pattern_is_left_to_the_upstream() {
    let description = load("openapi: 3.0.0");
    assert_eq!(description.matches("^(a+)+$", &format!("{}!", "a".repeat(10_000))), Some(false));
    assert_eq!(description.matches("(a{100}){200}", "a"), None);
    assert_eq!(description.matches("b", &"a".repeat(100_000)), None);
    assert!((0..2000).any(|n| description.matches(&n.to_string(), "a").is_none()));
}

#[test]
fn few_of_a_vast_bodys_names_are_read_for_search() {
    let named = |count, schema: serde_json::Value| json!({"properties": (0..count).map(|at| (format!("f{at}"), schema.clone())).collect::<serde_json::Map<_, _>>()});
    let mut schema = named(100, json!({"$ref": "#/components/schemas/wide"}));
    schema["oneOf"] = (0..16).map(|at| json!({"required": [format!("f{at}")]})).collect();
    let paths = json!({"/a": {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}});
    let document =
        json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": {"wide": named(10_000, json!({}))}}});
    let (description, mut names) = (Description::parse(document.to_string().into()).unwrap(), 0);
    description.wording(&description.operations[0], &mut |_, _| names += 1);
    assert!((2000..2200).contains(&names), "{names}");
}
