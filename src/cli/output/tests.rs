use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

#[test]
fn escapes_and_reordering_marks_are_spelt_out() {
    assert_eq!(harmless("a\x1b[2J\r\u{9b}\u{202e}é\n"), "a\\u001b[2J\\u000d\\u009b\\u202eé\n");
}

#[test]
fn a_cell_cannot_add_a_row() {
    assert_eq!(table(&["name", "id"], [["one\ntwo".into(), "1".into()]]), "NAME     ID\none two  1\n");
}

#[test]
fn a_shell_word_is_quoted_only_where_needed() {
    assert_eq!(shell_word("http://127.0.0.1:8080/mcp"), "http://127.0.0.1:8080/mcp");
    assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
    assert_eq!(shell_word(""), "''");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn harmless_json_keeps_its_meaning(characters: Vec<char>) {
        let value = json!([String::from_iter(characters)]);
        let shown = harmless(&value.to_string());
        prop_assert!(!shown.contains(char::is_control));
        prop_assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
    }
}
