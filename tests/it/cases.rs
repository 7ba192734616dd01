//! Small descriptions, each with a call and the request that it must produce.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{Gateway, Mock, Received, json_reply, reply, shared};

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_case_sends_its_request_and_gives_its_result() {
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(shared().join("cases.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        println!("case {}", case["id"]);
        run(case).await;
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

async fn run(case: Value) {
    let method = text(&case["operation"]).split(' ').next().unwrap().to_owned();
    let (answer, own_method) = (case["upstream_reply"].clone(), method.clone());
    let mock = Mock::start(move |request| {
        if request.method.as_str() != own_method {
            return json_reply(200, json!({}));
        }
        let headers: Vec<_> =
            answer["headers"].as_object().unwrap().iter().map(|(name, value)| (&**name, text(value))).collect();
        let body = answer["body"]
            .as_str()
            .map_or_else(|| BASE64_STANDARD.decode(text(&answer["body_base64"])).unwrap(), Into::into);
        reply(answer["status"].as_u64().unwrap() as u16, &headers, body)
    })
    .await;
    let base_url = format!("{}{}", mock.url, text(&case["base_path"]));
    let home = Gateway::home(json!({}), &[("api.json", &case["spec"].to_string())]);
    let flags =
        ["serve", "--openapi", "api.json", "--base-url", &base_url, "--writes", "immediate", "--allow-destructive"];
    let gateway = Gateway::launch(home, |command| command.args(flags)).await.unwrap();

    let mut input = case["input"].clone();
    if method != "GET" {
        input["apply"] = true.into();
    }
    let outcome = gateway.call(text(&case["operation"]), input).await;
    if case["expect_refused"] == true {
        assert!(outcome.is_error && mock.received().is_empty(), "{}", outcome.text);
        return;
    }
    assert_eq!(outcome.is_error, case["expect_result"]["is_error"] == true, "{}", outcome.text);
    for piece in case["expect_result"]["contains"].as_array().into_iter().flatten() {
        assert!(outcome.text.contains(text(piece)), "{piece} is not in {}", outcome.text);
    }
    let sent: Vec<_> = mock.received().into_iter().filter(|request| request.method.as_str() == method).collect();
    assert_eq!(sent.len(), 1);
    for (key, expected) in case["expect_request"].as_object().into_iter().flatten() {
        check(key, expected, &sent[0]);
    }
}

fn check(key: &str, expected: &Value, sent: &Received) {
    let sorted = |pairs: Value| {
        let mut pairs: Vec<(String, String)> = serde_json::from_value(pairs).unwrap();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs
    };
    let body = String::from_utf8_lossy(&sent.body);
    match key {
        "method" => assert_eq!(sent.method.as_str(), expected),
        "path" => assert_eq!(sent.path, text(expected)),
        "query" => assert_eq!(sorted(json!(sent.pairs())), sorted(expected.clone())),
        "headers" => {
            for (name, value) in expected.as_object().unwrap() {
                assert_eq!(sent.header(name).unwrap().split("; boundary").next().unwrap(), value);
            }
        }
        "body_json" => assert_eq!(sent.json(), *expected),
        "body_form" => assert_eq!(
            sorted(json!(url::form_urlencoded::parse(&sent.body).collect::<Vec<_>>())),
            sorted(expected.clone())
        ),
        "body_text" => assert_eq!(body, text(expected)),
        "body_contains" => {
            expected.as_array().unwrap().iter().for_each(|piece| assert!(body.contains(text(piece)), "{body}"))
        }
        "body_parts" => {
            let boundary = sent.header("content-type").unwrap().split_once("boundary=").unwrap().1;
            let parts: Vec<_> =
                body.split(&format!("--{boundary}")).filter_map(|part| part.split_once("\r\n\r\n")).collect();
            assert_eq!(parts.len(), expected.as_array().unwrap().len());
            for part in expected.as_array().unwrap() {
                let is_it = |(head, content): &(&str, &str)| {
                    head.contains(&format!("; name={}", part["name"]))
                        && ["filename", "content_type"].iter().all(|key| head.contains(text(&part[key])))
                        && content.strip_suffix("\r\n") == part["text"].as_str()
                };
                assert!(parts.iter().any(is_it), "{part} is not in {body}");
            }
        }
        other => panic!("no check for `{other}`"),
    }
}
