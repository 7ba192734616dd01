use serde_json::{Map, Value, json};

use super::{describe, input_schema, signature_line};
use crate::openapi::{Description, Location, json_size};

const NOTES: &str = "
openapi: 3.0.3
paths:
  /books/{book}/notes:
    post:
      summary: Add a note
      description: <p>Adds a [note](https://example.com/notes) to a <b>book</b>.</p>
      parameters:
        - {name: book, in: path, description: The book., schema: {type: integer, minimum: 10, readOnly: true}}
        - {name: $expand, in: query, schema: {type: string, enum: [author, tags]}}
        - {name: X-Tenant, in: header, required: true}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/Note'}}}}
      responses: {201: {content: {application/json: {schema: {$ref: '#/Note'}}}}}
Note:
  required: [id, code]
  properties:
    id: {type: integer, readOnly: true}
    pin: {type: string, writeOnly: true, nullable: true}
    code: {type: string, pattern: '^[A-Z]{2}-\\d+$', minLength: 6}
    replies: {type: array, items: {$ref: '#/Note'}}";

fn hidden() -> [(Location, String); 1] {
    [(Location::Header, "x-tenant".into())]
}

fn described(description: &Description, pointer: Option<&str>, budget: usize) -> Value {
    let described = describe(description, &description.operations[0], &hidden(), pointer, budget).unwrap();
    assert!(json_size(&described) <= budget, "{} bytes at {pointer:?}", json_size(&described));
    described.into()
}

fn taking(schemas: Map<String, Value>) -> Description {
    let body = json!({"content": {"application/json": {"schema": {"$ref": "#/s/0"}}}});
    let operation = json!({"requestBody": body, "responses": {"200": body}});
    Description::parse(
        json!({"openapi": "3.1.0", "paths": {"/a": {"put": operation}}, "s": schemas}).to_string().into(),
    )
    .unwrap()
}

#[test]
fn an_operation_has_typed_arguments_an_example_and_its_replys_shape() {
    let described = described(&Description::parse(NOTES.into()).unwrap(), None, 24_000);
    let groups = &described["arguments"]["properties"];
    assert_eq!(
        groups["path"]["properties"]["book"],
        json!({"type": "integer", "description": "The book.", "minimum": 10})
    );
    assert_eq!(groups["body"]["required"], json!(["code"]));
    assert_eq!(groups["body"]["properties"]["replies"]["items"], json!({"type": "object", "more": "/body/replies"}));
    assert_eq!(groups.get("header"), None);
    assert_eq!(described["description"], "Adds a note to a book.");
    let example = json!({"operation": "POST /books/{book}/notes", "path": {"book": 10}, "body": {"code": "AA-111"}});
    assert_eq!(described["example"], example);
    assert_eq!((&described["reply"]["id"], described["reply"].get("pin")), (&json!("integer"), None));
}

#[test]
fn a_signature_line_puts_required_arguments_first() {
    let description = Description::parse(NOTES.into()).unwrap();
    let line = "path {book: integer} query {$expand?: author|tags} body {code, pin?, replies?: [object]}";
    assert_eq!(signature_line(&description, &description.operations[0], &hidden()), line);
}

#[test]
fn a_direct_tool_lists_a_stand_in_for_a_name_that_clients_refuse() {
    let description = Description::parse(NOTES.into()).unwrap();
    let schema = Value::from(input_schema(&description, &description.operations[0], &hidden()));
    let expected = json!({"_expand": {"type": "string", "enum": ["author", "tags"], "title": "$expand"}});
    assert_eq!(schema["properties"]["query"]["properties"], expected);
    assert_eq!(schema["required"], json!(["path", "body"]));
}

#[test]
fn a_wrong_pointer_names_the_nearest_part() {
    let description = Description::parse(NOTES.into()).unwrap();
    let error = describe(&description, &description.operations[0], &[], Some("body.replys"), 2000).unwrap_err();
    assert_eq!(error.to_string(), "there is no schema `replys` at `/body`; did you mean `replies`?");
}

#[test]
fn references_that_fan_out_are_bounded_and_a_pointer_reaches_their_end() {
    let level = |level: usize| {
        let next = json!({"$ref": format!("#/s/{}", level + 1)});
        let schema = json!({"properties": {"left": next, "right": {"anyOf": [next, {"items": next}]}}});
        (level.to_string(), if level == 40 { json!({"const": "end"}) } else { schema })
    };
    let description = taking((0..=40).map(level).collect());
    for budget in [500, 2000, 24_000] {
        assert!(described(&description, None, budget).to_string().contains("\"more\""));
    }
    assert!(json_size(&input_schema(&description, &description.operations[0], &[])) < 5000);
    let pointer = format!("/body{}", "/left/right/1".repeat(20));
    assert_eq!(described(&description, Some(&pointer), 2000)["schema"]["items"]["enum"], json!(["end"]));
}

#[test]
fn following_more_lists_every_property_and_value_once() {
    let names: Vec<_> = (0..900).map(|number| format!("name_{number}")).collect();
    let properties: Map<_, _> = names.iter().map(|name| (name.clone(), json!({"type": "string"}))).collect();
    for schema in [json!({"properties": properties}), json!({"enum": names})] {
        let description = taking(Map::from_iter([("0".into(), schema)]));
        let (mut listed, mut pointer) = (Vec::new(), Some("/body".to_owned()));
        while let Some(next) = pointer {
            let page = &described(&description, Some(&next), 4000)["schema"];
            listed.extend(page["properties"].as_object().into_iter().flat_map(Map::keys).cloned());
            listed.extend(
                page["examples"].as_array().into_iter().flatten().map(|name| name.as_str().unwrap().to_owned()),
            );
            pointer = page["more"].as_str().map(String::from);
        }
        assert_eq!(listed, names);
    }
}
