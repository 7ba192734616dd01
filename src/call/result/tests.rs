use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Map, Value, json};

use super::{Exchange, Json, View, json_size, shrink};
use crate::{
    call::{Arguments, Masker, Reply, SecretFields},
    manifest::{Limits, Undeclared},
    openapi::Description,
};

/// The result of the description's first operation, checked for its size.
pub(super) fn result_of(
    description: &Description,
    arguments: &Arguments,
    reply: &Reply,
    view: &View,
    result_bytes: usize,
) -> Value {
    let operation = &description.operations[0];
    let signature = description.signature(operation);
    let exchange = Exchange {
        description,
        operation,
        signature,
        offers: None,
        arguments,
        request: &crate::call::encode(operation, signature, arguments).unwrap(),
        reply,
        undeclared: Undeclared::Refuse,
        masker: &Masker::default(),
        secret_fields: SecretFields::Shown,
        limits: Limits { result_bytes, ..Limits::default() },
        rule: None,
    };
    let text = exchange.result(view, &[]).map_or_else(|failure| failure.to_json().to_string(), |output| output.text);
    assert!(text.len() <= result_bytes, "{} bytes: {text}", text.len());
    serde_json::from_str(&text).unwrap()
}

/// Every result on the way from the first to the last.
fn selected(body: &Value, select: &[&str], result_bytes: usize) -> Vec<Value> {
    let description = Description::parse(br#"{"openapi":"3.1.0","paths":{"/a":{"get":{}}}}"#.into()).unwrap();
    let at = |offset| {
        let view = View { offset, select: select.iter().map(|name| (*name).into()).collect(), continued: false };
        result_of(&description, &Arguments::default(), &Reply::json(body), &view, result_bytes)
    };
    std::iter::successors(Some(at(0)), |last| Some(at(last["next"]["offset"].as_u64()? as usize))).collect()
}

fn results(body: &Value, result_bytes: usize) -> Vec<Value> {
    selected(body, &[], result_bytes)
}

#[test]
fn no_long_list_of_a_reply_is_out_of_reach() {
    let items = |range: std::ops::Range<usize>| {
        range.map(|n| json!({"n": format!("item {n} {}", "x".repeat(90))})).collect::<Value>()
    };
    let keyed: Map<_, _> = (0..40).map(|n| (format!("k{n}"), items(n..n + 1)[0].clone())).collect();
    let bodies = [
        json!({"users": items(0..20), "ok": true, "groups": items(20..40)}),
        json!({"data": [], "users": items(0..40)}),
        json!({"a": items(0..8), "b": items(8..16), "c": items(16..24), "d": items(24..32), "e": items(32..40)}),
        keyed.into(),
    ];
    for body in bodies {
        let all = json!(results(&body, 1500)).to_string();
        assert!((0..40).all(|n| all.matches(&format!("item {n} ")).count() == 1), "{all}");
    }
    let text = "word ".repeat(1000);
    let pages = selected(&json!([{"id": 1, "body": text}]), &["body"], 1500);
    assert_eq!(pages.iter().map(|page| page["body"][0]["body"].as_str().unwrap()).collect::<String>(), text);
}

#[test]
fn select_finds_the_items_of_a_page_wherever_they_are() {
    let first = |body: Value, select: &[&str]| selected(&body, select, 2000).remove(0);
    let users = json!([{"id": 1, "status": "away", "age": 36}]);
    let both = first(json!({"users": users, "status": "ok"}), &["id", "status"]);
    assert_eq!(both["body"], json!({"users": [{"id": 1, "status": "away"}], "status": "ok"}));
    assert_eq!(first(json!({"data": {"items": users}}), &["id"])["body"], json!({"data": {"items": [{"id": 1}]}}));
    let holed = first(json!({"errors": [], "rows": [null, {"id": 1, "age": 36}]}), &["id"]);
    assert_eq!(holed["body"], json!({"rows": [null, {"id": 1}]}));
    assert_eq!(first(json!({"users": users, "errors": []}), &["idd"])["error"]["code"], "invalid_arguments");
}

#[test]
fn json_of_too_many_values_is_refused_however_it_is_laid_out() {
    let description = Description::parse(br#"{"openapi":"3.1.0","paths":{"/a":{"get":{}}}}"#.into()).unwrap();
    let code = |media_type: &str, body: String| {
        let headers = [(http::header::CONTENT_TYPE, media_type.parse().unwrap())].into_iter().collect();
        let reply = Reply { headers, body: body.into(), ..Reply::default() };
        result_of(&description, &Arguments::default(), &reply, &View::default(), 2000)["error"]["code"].clone()
    };
    let many = |piece: &str| piece.repeat(2_000_001);
    assert_eq!(code("application/json", format!("[{}0]", many("0,"))), "too_large");
    assert_eq!(code("application/json", format!("[]{}", many(" 0"))), "too_large");
    assert_eq!(code("application/x-ndjson", many("0\n")), "too_large");
    assert_eq!(code("application/json", format!(r#"["{}"]"#, many(","))), Value::Null);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), "[aé\"\n\u{1}😀]{0,400}".prop_map(Value::from)];
    leaf.prop_recursive(4, 60, 10, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..10).prop_map(Value::from),
            prop::collection::vec(("[a-z]{1,30}", inner), 0..10).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn anything_shrinks_to_its_room(mut value in any_json(), room in 48..3000usize) {
        let fits = json_size(&value) <= room;
        prop_assert_eq!(shrink(&mut value, room), !fits);
        prop_assert!(json_size(&value) <= room);
    }

    #[test]
    fn whatever_is_left_out_is_said(body in any_json(), limit in 1000..3000usize) {
        let first = &results(&body, limit)[0];
        prop_assert!(first["body"] == body || first["truncated"].is_object());
    }

    #[test]
    fn offsets_yield_each_item_once(items in prop::collection::vec(any_json(), 0..12), limit in 1000..3000usize) {
        let count = items.len();
        let items: Value = items.into_iter().enumerate().map(|(id, rest)| json!({"id": id, "rest": rest})).collect();
        let pages = results(&json!({"count": count, "results": items}), limit);
        let ids = pages.iter().flat_map(|page| page["body"]["results"].as_array().unwrap()).map(|item| item["id"].clone());
        prop_assert_eq!(ids.collect::<Value>(), (0..count).collect::<Value>());
    }

    #[test]
    fn a_long_list_is_given_whole_by_its_excerpts(
        lengths in prop::collection::vec(0..120usize, 1..400),
        place in prop::sample::select(vec!["", "/results", "/users", "/data/items"]),
        is_selected: bool,
    ) {
        let item = |(id, length): (usize, &usize)| json!({"id": id, "text": "\"".repeat(*length)});
        let items: Value = lengths.iter().enumerate().map(item).collect();
        let body = place.rsplit_terminator('/').filter(|key| !key.is_empty()).fold(items.clone(), |inner, key| json!({"ok": true, key: inner}));
        let mut seen = Vec::new();
        for page in selected(&body, if is_selected { &["id"] } else { &[] }, 1200) {
            let (shown, account) = (page["body"].pointer(place).unwrap().as_array().unwrap(), &page["truncated"]);
            if shown.len() < lengths.len() {
                let stated = ["offset", "returned", "total"].map(|key| account[key].clone());
                prop_assert_eq!(json!(stated), json!([seen.len(), shown.len(), lengths.len()]));
            }
            seen.extend(shown.iter().cloned());
        }
        let ids = || (0..lengths.len()).map(|id| json!({"id": id})).collect();
        prop_assert_eq!(Value::from(seen), if is_selected { ids() } else { items });
    }

    #[test]
    fn indentation_is_dropped_and_values_are_counted(value in any_json(), tail in r#"[\\" ,]{0,4}"#) {
        fn count(value: &Value) -> usize {
            1 + match value {
                Value::Array(items) => items.iter().map(count).sum(),
                Value::Object(members) => members.values().map(|member| 1 + count(member)).sum(),
                _ => 0,
            }
        }
        let value = json!([tail, value]);
        let indented = format!("{value:#}");
        prop_assert_eq!(Json::read(&indented).unwrap().compact(), value.to_string());
        prop_assert_eq!(super::json::values_in(&indented), count(&value));
    }

    #[test]
    fn offsets_yield_a_text_whole(text in "[aé\"\n\u{1}😀]{0,3000}") {
        let pages = results(&json!({"id": 1, "content": text}), 1000);
        prop_assert_eq!(pages.iter().map(|page| page["body"]["content"].as_str().unwrap()).collect::<String>(), text);
    }
}
