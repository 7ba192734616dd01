use clap::Parser;

use super::*;

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    flags: ArgumentFlags,
}

fn arguments(flags: &[&str]) -> anyhow::Result<Value> {
    Ok(Line::try_parse_from(["call"].iter().chain(flags))?.flags.added_to(Map::new())?.into())
}

#[test]
fn a_value_is_text_unless_it_is_marked_as_json() {
    let given = arguments(&["-F", "zip=007", "-F", "note=a=b:=c", "-F", "id:=18446744073709551617", "-F", "to:=null"]);
    assert_eq!(
        given.unwrap().to_string(),
        r#"{"body":{"zip":"007","note":"a=b:=c","id":18446744073709551617,"to":null}}"#
    );
}

#[test]
fn a_repeated_name_makes_a_list() {
    let given = arguments(&["-q", "tag=a", "-q", "page=2", "-q", "tag=b"]).unwrap();
    assert_eq!(given, json!({"query": {"tag": ["a", "b"], "page": "2"}}));
}

#[test]
fn args_win_member_by_member() {
    let given = arguments(&["-q", "page=1", "-q", "q=vpn", "--args", r#"{"query": {"page": 2}, "offset": 5}"#]);
    assert_eq!(given.unwrap(), json!({"query": {"page": 2, "q": "vpn"}, "offset": 5}));
}

#[test]
fn two_bodies_are_refused() {
    for other in [["--field", "a=1"], ["--text", "a"], ["--binary", "a"], ["--multipart", "a=1"], ["--upload", "a=b"]] {
        let refusal = arguments(&["--body", "{}", other[0], other[1]]).unwrap_err().to_string();
        assert!(refusal.contains("cannot be used with"), "{refusal}");
    }
}

#[test]
fn a_body_file_may_have_a_byte_order_mark() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}{\"a\": 1}\r\n").unwrap();
    assert_eq!(arguments(&["--body", &format!("@{}", file.path().display())]).unwrap(), json!({"body": {"a": 1}}));
}
