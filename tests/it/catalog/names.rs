use std::collections::{BTreeMap, HashSet};

use gatewright::catalog::{Catalog, propose_dispatchers};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::json;

use super::{bind, catalog, keys};

const FORGE: &str = include_str!("forge.txt");

fn names(catalog: &Catalog) -> BTreeMap<String, String> {
    let named = catalog.entries().map(|e| (e.operation().key.clone(), format!("{}.{}", e.resource(), e.action())));
    named.collect()
}

#[test]
fn names_are_as_recorded() {
    for (name, lines) in
        [("archive", include_str!("archive.txt")), ("forge", FORGE), ("styles", include_str!("styles.txt"))]
    {
        let table: Vec<_> = names(&catalog(lines)).iter().map(|(key, name)| format!("{name:<44} {key}")).collect();
        insta::assert_snapshot!(name, table.join("\n"));
    }
}

/// A key as REST APIs have them: an owner, a collection, perhaps an item, and perhaps something below it.
fn rest_key() -> impl Strategy<Value = String> {
    let parts = [
        &["GET ", "POST ", "PUT ", "PATCH ", "DELETE "][..],
        &["", "/orgs/{org}", "/repos/{owner}/{repo}", "/me", "/admin"],
        &["/tags", "/issues", "/mail_rules", "/profile"],
        &["", "/{id}"],
        &["", "/notes", "/notes/{note}", "/notes/{note}/files", "/status", "/search", "/pinned", "/bulk_edit"],
    ];
    parts.map(select).prop_map(|parts| parts.concat())
}

fn any_key() -> impl Strategy<Value = String> {
    "(GET|POST|PUT) (/(v1|v2|api|tag|tags|Tags|help|get|merge|é|-|\\{a\\}|\\{b\\}\\.json|x:y)){1,4}/?"
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_new_operation_renames_no_other(
        old in prop::collection::vec(rest_key(), 1..120),
        new in prop::collection::vec(rest_key(), 1..120),
    ) {
        let after = names(&catalog(&[new, old.clone()].concat().join("\n")));
        for (key, name) in names(&catalog(&old.join("\n"))) {
            prop_assert_eq!(&after[&key], &name, "{}", key);
        }
    }

    #[test]
    fn names_are_unique_whatever_the_paths_and_their_order(mut keys in prop::collection::vec(any_key(), 1..60)) {
        let forwards = names(&catalog(&keys.join("\n")));
        prop_assert_eq!(forwards.values().collect::<HashSet<_>>().len(), forwards.len());
        prop_assert!(forwards.values().all(|name| !name.ends_with(".help")));
        keys.reverse();
        prop_assert_eq!(names(&catalog(&keys.join("\n"))), forwards);
    }
}

#[test]
fn a_later_version_of_a_path_leaves_the_first_its_name() {
    let names = names(&catalog("GET /v2/tags\nGET /v1/tags\nGET /v10/tags"));
    assert_eq!(names.into_values().collect::<Vec<_>>(), ["tags.list", "tags.list_v10", "tags.list_v2"]);
}

#[test]
fn an_action_may_be_shortened_where_that_is_unambiguous() {
    let catalog = bind(FORGE, json!({}), json!([{"name": "work", "resources": ["issues", "Pulls"]}])).unwrap();
    let action = |resource, action| catalog.action("work", resource, action, &|_| true).map(|entry| keys([entry])[0]);
    assert_eq!(action(Some("issues"), "list"), Ok("GET /repos/{owner}/{repo}/issues"));
    assert_eq!(action(Some("issues"), "listComments"), Ok("GET /repos/{owner}/{repo}/issues/{number}/comments"));
    assert_eq!(action(None, "merge"), Ok("PUT /repos/{owner}/{repo}/pulls/{number}/merge"));
    assert_eq!(action(None, "list"), Err("give `resource`, one of: pulls, issues".into()));
    assert!(action(Some("isues"), "list").unwrap_err().contains("The nearest is `issues`"));
    assert!(action(Some("repos"), "retrieve").unwrap_err().starts_with("there is no resource `repos`"));
}

#[test]
fn the_name_of_an_excluded_action_leads_to_no_other() {
    let lines = "DELETE /tags/{id}\nDELETE /orgs/{org}/tags/{id}";
    let catalog = bind(lines, json!({"exclude": ["DELETE /tags/*"]}), json!([{"name": "t", "resources": ["tags"]}]));
    assert!(catalog.unwrap().action("t", Some("tags"), "delete", &|_| true).is_err());
}

#[test]
fn proposed_dispatchers_are_few_and_hold_everything() {
    let all = catalog(FORGE);
    let proposed = propose_dispatchers(&all);
    assert!(proposed.len() <= 8);
    assert_eq!(keys(bind(FORGE, json!({}), json!(proposed)).unwrap().entries()), keys(all.entries()));
}

#[test]
fn direct_tools_have_short_unique_portable_names() {
    let long = "a".repeat(60);
    let lines = format!("GET /a|||{long}1\nGET /b|||{long}2\nGET /c|||health\nGET /d|||pets/list\nGET /tags");
    let catalog = bind(&lines, json!({"directTools": ["*"]}), json!([])).unwrap();
    let names: Vec<_> = catalog.direct_tools().iter().map(|(name, _)| &**name).collect();
    assert!(names[0] != names[1] && names[0].len() == 40 && names[2].starts_with("health_"), "{names:?}");
    assert_eq!(names[3..], ["pets_list", "tags_list"]);
}
