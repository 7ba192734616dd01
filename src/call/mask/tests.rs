use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{MASK, Masker, SecretFields, is_secret_name};
use crate::call::percent_encoded;

const NAMED: SecretFields<'_> = SecretFields::Masked(&[]);

#[test]
fn names_say_what_is_secret() {
    for name in ["password", "client_secret", "apiKey", "X-Api-Key", "refresh_token", "PRIVATE_KEY"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["next_page_token", "continuationToken", "token_type", "key", "secretary"] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn flags_and_counts_are_no_secrets() {
    let mut reply = json!({"has_password": true, "password": null, "max_token": 5, "user": {"password": "hush"}});
    Masker::default().value(&mut reply, NAMED);
    assert_eq!(reply, json!({"has_password": true, "password": null, "max_token": 5, "user": {"password": MASK}}));
}

#[test]
fn fields_are_masked_in_markup_and_forms() {
    let cases = [
        (
            "text/xml",
            r#"<a token="hush"><Password> hush</Password><b>1</b></a>"#,
            r#"<a token="[masked]"><Password>[masked]</Password><b>1</b></a>"#,
        ),
        ("application/x-www-form-urlencoded", "access_token=hush&scope=all", "access_token=[masked]&scope=all"),
        ("application/yaml", "db:\n  password: hush\n  port: 1", "db:\n  password: [masked]\n  port: 1"),
        ("text/plain", "password: see the wiki", "password: see the wiki"),
    ];
    for (media_type, text, expected) in cases {
        assert_eq!(super::text::fields(text, media_type, &[]), expected);
    }
}

#[test]
fn secrets_are_found_by_their_shape_and_other_data_is_left_alone() {
    let secret = [
        json!({"passwordConfirmation": "hush"}),
        json!({"nextcloud_token": "hush"}),
        json!({"SecretString": "hush"}),
        json!({"recovery_codes": ["hush"]}),
        json!({"password": {"value": "hush"}}),
        json!({"JoinTokens": {"Worker": "hush-1-abcdef"}}),
        json!({"env": [{"value": "hush", "name": "DB_PASSWORD"}]}),
        json!({"Env": ["POSTGRES_PASSWORD=hush"]}),
        json!({"url": "postgres://ada:hush@db/app"}),
    ];
    let ordinary = json!({
        "has_password": 1, "is_secret": "true", "total_tokens": 120, "after_token": "t", "authorization": "iauth_1",
        "password": ["This password is too short."], "secret": {"secretName": "database"}, "email": "ada@example.com",
        "owner": "administrator", "is_admin": true, "id": 1,
    });
    let (masker, marked) = (Masker::new(["admin".into()]), ["id".to_owned()]);
    for mut reply in secret {
        assert!(!masker.passes(&reply.to_string(), NAMED), "{reply}");
        masker.value(&mut reply, NAMED);
        assert!(!reply.to_string().contains("hush"), "{reply}");
    }
    let mut masked = ordinary.clone();
    masker.value(&mut masked, SecretFields::Masked(&marked));
    assert_eq!(masked, ordinary);
    assert_eq!(masker.text("ada:admin, Basic%20admin"), "ada:[masked], Basic%20[masked]");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_secret_is_found_in_each_spelling(secret in "[a-z/+&\"é ]{8,20}", before in "[A-Z]{0,5}") {
        let masker = Masker::new([secret.clone()]);
        let echo = format!("{before}{secret}");
        for spelt in [json!(echo).to_string(), percent_encoded(&echo).into(), BASE64_STANDARD.encode(&echo), echo] {
            prop_assert!(masker.text(&spelt).contains(MASK), "{}", spelt);
        }
    }

    #[test]
    fn what_passes_unparsed_has_nothing_to_mask(
        key in r"(pass|word|\\u0077ord|to|ken|_|-|pin|x){1,3}",
        value in r"(ses|ame|\\u0061me|\\/|/|x){1,3}",
        gap in " ?",
    ) {
        let (masker, marked) = (Masker::new(["sesame".into(), "x/x".into()]), ["pin".to_owned()]);
        let text = format!(r#"{{"a":[{{"{key}"{gap}:"{value}"}}]}}"#);
        let parsed: Value = serde_json::from_str(&text).unwrap();
        let mut masked = parsed.clone();
        masker.value(&mut masked, SecretFields::Masked(&marked));
        prop_assert!(masked == parsed || !masker.passes(&text, SecretFields::Masked(&marked)), "{}", text);
    }
}
