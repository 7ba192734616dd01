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
fn fields_are_masked_in_xml_and_forms() {
    let masked = |text| Masker::default().fields_in_text(text, NAMED).into_owned();
    assert_eq!(masked("<a><Password>hush</Password><b>1</b></a>"), "<a><Password>[masked]</Password><b>1</b></a>");
    assert_eq!(masked("access_token=hush&scope=all"), "access_token=[masked]&scope=all");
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
