use http::{HeaderName, HeaderValue};
use serde_json::{Value, json};

use crate::{
    call::{Arguments, Reply, result::tests::result_of},
    openapi::Description,
};

/// The query of `next`, or `"more"`, or null. The operation declares the query parameters in `declared`.
fn onward(declared: &str, query: Value, header: Option<(&'static str, &'static str)>, body: Value) -> Value {
    let parameters: Value = declared.split(' ').map(|name| json!({"name": name, "in": "query"})).collect();
    let description = json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"parameters": parameters}}}});
    let description = Description::parse(description.to_string().into()).unwrap();
    let arguments: Arguments = serde_json::from_value(json!({"query": query})).unwrap();
    let mut reply = Reply::json(&body);
    reply.headers.extend(header.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    let result = result_of(&description, &arguments, &reply, &Default::default(), 24_000);
    if result["more"].is_string() { "more".into() } else { result["next"]["query"].clone() }
}

#[test]
fn each_way_of_pointing_to_the_next_page_becomes_arguments() {
    let items = json!([{"id": "a"}, {"id": "b"}]);
    let ways = [
        ("pageToken", json!({"nextPageToken": "t"}), json!({"pageToken": "t"})),
        ("cursor", json!({"ok": true, "result": {"items": items, "next_cursor": "t"}}), json!({"cursor": "t"})),
        ("cursor", json!({"links": items, "next_cursor": "t"}), json!({"cursor": "t"})),
        ("offset", json!({"records": items, "offset": "t"}), json!({"offset": "t"})),
        ("page after", json!({"items": items, "next_cursor": "10"}), json!({"after": "10"})),
        ("page offset", json!({"items": items, "next": 10}), json!({"offset": 10})),
        ("page offset", json!({"items": items, "next": 2}), json!({"page": 2})),
        ("starting_after", json!({"data": items, "has_more": true}), json!({"starting_after": "b"})),
        ("after", json!({"data": items, "last_id": "b", "has_more": true}), json!({"after": "b"})),
        ("page", json!({"hydra:member": items, "hydra:view": {"hydra:next": "/a?page=2"}}), json!({"page": 2})),
        ("ct", json!({"link": [{"relation": "next", "url": "/a?ct=t"}], "entry": items}), json!({"ct": "t"})),
        ("startAt", json!({"values": items, "isLast": false}), json!({"startAt": 2})),
        ("page", json!({"content": items, "number": 0, "last": false}), json!({"page": 1})),
        ("page", json!({"data": items, "meta": {"current_page": 1, "total_pages": 2}}), json!({"page": 2})),
        ("offset", json!({"items": items, "total": 3}), json!({"offset": 2})),
        ("q", json!({"items": items, "next": "https://public.test/a?page=2"}), json!("more")),
        ("offset", json!({"items": items, "total": 2}), Value::Null),
        ("page", json!({"results": items, "count": 9, "next": null}), Value::Null),
        ("page", json!({"id": 1, "tags": items, "next": 5, "total": 80}), Value::Null),
        ("start", json!({"items": items, "total": 80}), Value::Null),
    ];
    for (declared, body, expected) in ways {
        assert_eq!(onward(declared, json!({}), None, body.clone()), expected, "{body}");
    }
    assert_eq!(onward("page", json!({}), Some(("x-next-page", "2")), items.clone()), json!({"page": "2"}));
    assert_eq!(onward("page", json!({}), Some(("x-total-count", "3")), items.clone()), json!({"page": 2}));
    assert_eq!(onward("c", json!({}), Some(("link", r#"</a?c=t>; rel="next"; results="false""#)), items), Value::Null);
}

#[test]
fn the_next_page_is_of_the_same_query() {
    let page = json!({"items": [{"id": "a"}, {"id": "b"}], "has_more": true});
    let mut pointing = page.clone();
    pointing["next_cursor"] = "t".into();
    let next = onward(
        "cursor start after page",
        json!({"start": "2026-01-01", "after": 1_767_225_600, "page": 3}),
        None,
        pointing,
    );
    assert_eq!(next, json!({"start": "2026-01-01", "after": 1_767_225_600, "cursor": "t"}));
    let backwards = onward("starting_after ending_before", json!({"ending_before": "c"}), None, page.clone());
    assert_eq!(backwards, json!({"ending_before": "a"}));
    let echoed = onward("q page", json!({"q": "a+b"}), Some(("link", "</a?q=a+b&page=2>; rel=next")), page);
    assert_eq!(echoed, json!({"q": "a+b", "page": 2}));
}
