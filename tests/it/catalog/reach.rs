use gatewright::catalog::{Lookup, OutOfReach};
use serde_json::json;

use super::{bind, entry, keys};

const API: &str = "GET /admin
    GET /admin.json
    GET /admin/users/{id} | | admin | getAccount
    GET /administrators
    GET /files/{name} | | files
    GET /files/private | | files
    GET /files/recent | | files
    GET /files/{name}/keys | | files
    DELETE /files/{name} | | files
    GET /{section}/{page}";

#[test]
fn selectors_match_by_route_tag_or_id_in_any_case() {
    let included = |selector: &str| {
        let catalog = bind(API, json!({"include": [selector]}), json!([])).unwrap();
        keys(catalog.entries()).join(", ")
    };
    assert_eq!(included("* /Admin/**"), "GET /admin, GET /admin.json, GET /admin/users/{id}");
    assert_eq!(included("get  /files/{other}/"), "GET /files/{name}");
    assert_eq!(included("/files/*/keys"), "GET /files/{name}/keys");
    assert_eq!(included("DELETE *"), "DELETE /files/{name}");
    assert_eq!(included("ADMIN"), "GET /admin/users/{id}");
    assert_eq!(included("get*"), "GET /admin/users/{id}");
}

#[test]
fn all_that_matches_nothing_is_reported_at_once() {
    let target = json!({"exclude": ["GET /admn"], "allowSensitive": ["* /admin"]});
    let faults = bind(API, target, json!([{"name": "d", "resources": ["fles"]}])).err().unwrap().0;
    assert_eq!(faults.len(), 3, "{faults:?}");
    assert_eq!(faults[0], "targets[api].exclude: `GET /admn` matches no operation; the nearest is `GET /admin`");
    assert!(faults[2].ends_with("the nearest is `files`"), "{faults:?}");
}

#[test]
fn no_spelling_of_a_key_finds_what_is_excluded() {
    let catalog = bind(API, json!({"exclude": ["admin"]}), json!([])).unwrap();
    for key in ["GET /admin/users/{id}", " get  /ADMIN//users/{x}/ ", "GET/admin/users/{}", "getAccount"] {
        assert!(matches!(catalog.find(key), Lookup::Withheld), "{key}");
    }
}

#[test]
fn dispatchers_are_an_allowlist_that_exclude_narrows() {
    let catalog = bind(API, json!({"exclude": ["DELETE *"]}), json!([{"name": "d", "include": ["/files/{name}"]}]));
    assert_eq!(keys(catalog.unwrap().entries()), ["GET /files/{name}"]);
}

#[test]
fn a_path_value_cannot_lead_to_an_excluded_route() {
    let exclude = json!(["/admin/**", "GET /files/private", "GET /files/{name}/keys"]);
    let catalog = bind(API, json!({"exclude": exclude}), json!([])).unwrap();
    let file = |name: &str| catalog.shadowed(entry(&catalog, "GET /files/{name}"), &format!("/files/{name}")).map(keys);
    assert_eq!(file("notes.txt"), Ok(vec![]));
    assert_eq!(file("recent"), Ok(vec!["GET /files/recent"]));
    let tricks = "private PRIVATE private.json private%3Bv=1 %20private private%3Fx private%2F a%2Fkeys a%5Ckeys a%3F%2Fkeys a%5Cb%2Fkeys .%2Fkeys private%2F..json%3F \
                  ..%2Fadmin ..%3B%2Fadmin%2Fusers%2F1";
    for name in tricks.split(' ') {
        assert_eq!(file(name), Err(OutOfReach), "{name}");
    }
    // Templates that end in a format are no rivals of themselves.
    let typed = bind("GET /calls/{id}.json\nGET /calls/{id}/events.json", json!({}), json!([])).unwrap();
    assert_eq!(typed.shadowed(entry(&typed, "GET /calls/{id}.json"), "/calls/7.json").map(keys), Ok(vec![]));
    // The description has no such operation, yet the manifest closes all of `/admin`.
    assert_eq!(catalog.shadowed(entry(&catalog, "GET /{section}/{page}"), "/admin/debug").map(keys), Err(OutOfReach));
}
