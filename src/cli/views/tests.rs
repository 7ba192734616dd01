use serde_json::json;

use super::*;

#[test]
fn a_page_is_a_table_that_says_how_to_go_on() {
    let body = json!({"count": 3, "results": [{"id": 1, "tags": [1, 2]}, {"id": 2, "owner": null}]});
    let shown = call(&json!({"status": 200, "body": body, "next": {"query": {"after": "it's"}}}));
    let expected = r#"ID  TAGS  OWNER
1   1, 2  -
2   -     -

count: 3

status: 200

For more, add --args '{"query":{"after":"it'\''s"}}'
"#;
    assert_eq!(shown, expected);
}

#[test]
fn columns_that_do_not_fit_are_named() {
    let row = json!({"a": 1, "owner": {}, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1, "g": 1, "h": 1});
    assert!(call(&json!({"body": [row]})).ends_with("Shown with --select or --json: owner, h\n"));
}

#[test]
fn an_object_that_has_a_list_is_not_taken_for_a_page() {
    let shown = call(&json!({"status": 200, "body": {"id": 7, "labels": [{"name": "bug"}], "text": "one\ntwo"}}));
    assert_eq!(shown, "status: 200\nbody:\n  id: 7\n  labels:\n    -\n      name: bug\n  text: one\n      two\n");
}
