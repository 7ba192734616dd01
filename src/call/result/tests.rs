use http::{HeaderMap, HeaderValue, header::CONTENT_TYPE};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Map, Value, json};

use super::{Exchange, View, json_size, shrink};
use crate::{
    call::{Arguments, Masker, Reply, Request, SecretFields},
    manifest::{Limits, Undeclared},
    openapi::Description,
};

/// Every result on the way from the first to the last, each checked for its size.
fn results(body: &Value, result_bytes: usize) -> Vec<Value> {
    let description = Description::parse(br#"{"openapi":"3.1.0","paths":{"/a":{"get":{}}}}"#.into()).unwrap();
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let exchange = Exchange {
        rule: None,
        description: &description,
        signature: description.signature(&description.operations[0]),
        arguments: &Arguments::default(),
        request: &Request::default(),
        reply: &Reply { headers, body: body.to_string().into(), ..Reply::default() },
        undeclared: Undeclared::Refuse,
        masker: &Masker::default(),
        secret_fields: SecretFields::Shown,
        limits: Limits { result_bytes, ..Limits::default() },
    };
    let at = |offset| {
        let text = exchange.result(&View { offset, ..View::default() }, &Map::new()).unwrap().text;
        assert!(text.len() <= result_bytes, "{} bytes: {text}", text.len());
        serde_json::from_str::<Value>(&text).unwrap()
    };
    std::iter::successors(Some(at(0)), |last| Some(at(last["next"]["offset"].as_u64()? as usize))).collect()
}

#[test]
fn a_huge_key_cannot_take_a_result_past_its_limit() {
    assert!(results(&json!({"k".repeat(5000): vec!["item"; 500]}), 1000)[0]["truncated"].is_object());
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
    fn offsets_yield_a_text_whole(text in "[aé\"\n\u{1}😀]{0,3000}") {
        let pages = results(&json!({"id": 1, "content": text}), 1000);
        prop_assert_eq!(pages.iter().map(|page| page["body"]["content"].as_str().unwrap()).collect::<String>(), text);
    }
}
