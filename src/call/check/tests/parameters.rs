use serde_json::json;

use super::{CheckRules, api, assert_passes, assert_refused, checked, checked_by};
use crate::{
    manifest::Undeclared,
    openapi::{Description, Location},
};

fn listing(method: &str) -> Description {
    let parameters = "{parameters: [
        {name: limit, in: query, schema: {type: integer, maximum: 100}},
        {name: state, in: query, schema: {type: string, enum: [open, closed]}},
        {name: ids, in: query, schema: {type: array, items: {type: integer}}},
        {name: 'filter[id]', in: query, schema: {type: string}},
        {name: extra, in: query, schema: {type: object}},
        {name: X-Tenant, in: header, required: true, schema: {type: string}}]}";
    api(method, &parameters.replace('\n', " "), "{}")
}

#[test]
fn all_faults_are_reported_at_once() {
    let arguments = json!({"path": {"ids": 1}, "query": {"limit": 101, "state": "opne", "limt": 1, "ids": [1, "x"]}});
    let expected = [
        "path.ids belongs in `query`",
        "query.limit must be at most 100",
        r#"query.state must be one of "open", "closed" (did you mean `open`?)"#,
        "query.limt is not known (did you mean `limit`?)",
        "query.ids[1] must be of type integer, not string",
        "header.X-Tenant is required",
    ];
    assert_eq!(checked(&listing("get"), arguments), Err(expected.join("; ")));
}

#[test]
fn lossless_slips_are_mended() {
    let given =
        json!({"query": {"limit": 5.0, "ids": "7", "filter_id_": 9, "state": null}, "header": {"x-tenant": true}});
    let mended = json!({"query": {"limit": 5, "ids": [7], "filter[id]": "9"}, "header": {"X-Tenant": "true"}});
    assert_eq!(checked(&listing("get"), given), Ok(mended));
    for lossy in [json!("007"), json!(1.5), json!(""), json!(true)] {
        assert_refused(&listing("get"), json!({"query": {"limit": lossy}}), "query.limit must be of type integer");
    }
}

#[test]
fn a_writes_null_filter_is_never_dropped() {
    assert_refused(&listing("delete"), json!({"query": {"state": null}}), "query.state is null");
}

#[test]
fn a_supplied_parameter_is_neither_required_nor_accepted() {
    let rules = CheckRules { supplied: vec![(Location::Header, "x-tenant".into())], ..CheckRules::default() };
    assert_eq!(checked_by(&rules, &listing("get"), json!({})), Ok(json!({})));
    let refusal = checked_by(&rules, &listing("get"), json!({"header": {"X_Tenant": "other"}})).unwrap_err();
    assert!(refusal.contains("the gateway's to set"), "{refusal}");
}

#[test]
fn allowing_undeclared_arguments_opens_the_query_but_no_reserved_name() {
    let supplied = vec![(Location::Query, "key".into()), (Location::Header, "X-Tenant".into())];
    let rules = CheckRules { undeclared: Undeclared::Allow, supplied };
    let check = |arguments| checked_by(&rules, &listing("get"), arguments);
    assert!(check(json!({"query": {"other": 1}})).is_ok());
    assert!(check(json!({"header": {"X-Other": 1}})).is_err());
    for name in ["_method", "access_token", "KEY", "key[]"] {
        assert!(check(json!({"query": {name: "x"}})).is_err(), "{name}");
        assert!(check(json!({"query": {"extra": {name: "x"}}})).is_err(), "{name} in a declared object");
        assert!(check(json!({"query": {"other": {name: "x"}}})).is_err(), "{name} in an undeclared object");
    }
}

#[test]
fn an_exploded_object_cannot_set_another_parameter() {
    assert_passes(&listing("get"), json!({"query": {"extra": {"colour": "red"}}, "header": {"X-Tenant": "a"}}));
    assert_refused(&listing("get"), json!({"query": {"extra": {"limit": 999}}}), "query.extra.limit would set another");
}
