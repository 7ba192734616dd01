use gatewright::{
    catalog::{Catalog, Entry},
    manifest::{Policy, Target},
    openapi::Description,
};
use serde_json::json;

use super::{bind, catalog, keys};

const FORGE: &str = include_str!("forge.txt");

fn search<'a>(catalog: &'a Catalog, request: &str, limit: usize) -> Vec<&'a str> {
    keys(catalog.search(request, limit, &|_| true).into_iter().map(|(_, entry)| entry))
}

#[test]
fn everyday_words_find_the_operation() {
    let catalog = catalog(FORGE);
    for (request, key) in [
        ("issues", "GET /repos/{owner}/{repo}/issues"),
        ("report a bug", "POST /repos/{owner}/{repo}/issues"),
        ("how do I get rid of a branch?", "DELETE /repos/{owner}/{repo}/branches/{branch}"),
        ("show the brnaches", "GET /repos/{owner}/{repo}/branches"),
        ("I would like to delete a branch", "DELETE /repos/{owner}/{repo}/branches/{branch}"),
        ("get the details of a specific issue", "GET /repos/{owner}/{repo}/issues/{number}"),
        ("rename a repo", "PATCH /repos/{owner}/{repo}"),
        ("pull requests", "GET /repos/{owner}/{repo}/pulls"),
        ("merge a PR", "PUT /repos/{owner}/{repo}/pulls/{number}/merge"),
        ("unstar a project", "DELETE /user/starred/{owner}/{repo}"),
        ("show my repositories", "GET /user/repos"),
        ("who am I", "GET /user"),
        ("repoGet", "GET /repos/{owner}/{repo}"),
        ("get /admin/users", "GET /admin/users"),
    ] {
        assert_eq!(search(&catalog, request, 1), [key], "{request}");
    }
}

#[test]
fn each_clause_is_answered_and_ids_are_supplied() {
    let catalog = catalog(FORGE);
    let hits = search(&catalog, "add a label to the issue, then merge the pull request in 'Apollo'", 10);
    assert!(hits[..2].contains(&"POST /repos/{owner}/{repo}/issues/{number}/labels"), "{hits:#?}");
    assert!(hits[..2].contains(&"PUT /repos/{owner}/{repo}/pulls/{number}/merge"), "{hits:#?}");
    assert!(hits.contains(&"GET /repos/{owner}/{repo}/pulls") && hits.contains(&"GET /repos/search"), "{hits:#?}");
}

#[test]
fn a_value_stands_for_its_kind() {
    let catalog = catalog(
        "GET /people/by-email | Find a person\nGET /people/by-phone | Find a person\nGET /people/by-ip | Find a person\n\
         GET /people/by-url | Find a person",
    );
    for (value, kind) in
        [("kim@example.com", "email"), ("+15550100", "phone"), ("192.0.2.7", "ip"), ("https://example.com/a", "url")]
    {
        assert_eq!(search(&catalog, &format!("who has {value}?"), 1), [format!("GET /people/by-{kind}")]);
    }
}

#[test]
fn a_compound_in_a_path_is_found_by_its_parts_and_initials() {
    let catalog =
        catalog("GET /volumes | List\nGET /persistentvolumeclaims | List | storage | listPersistentVolumeClaim");
    for request in ["volume claims", "persistentvolumeclaims", "list PVCs"] {
        assert_eq!(search(&catalog, request, 1), ["GET /persistentvolumeclaims"], "{request}");
    }
}

#[test]
fn a_compound_that_nothing_spells_out_is_split_into_everyday_words() {
    let catalog = catalog("GET /archivedposts | \nGET /latestposts | ");
    assert_eq!(search(&catalog, "newest articles", 1), ["GET /latestposts"]);
}

#[test]
fn a_verb_is_read_with_the_rest_of_its_phrase() {
    let catalog = catalog(
        "POST /users | Create a user\nPOST /users/{id}/logs | Create a log\nPOST /users/{id}/login | Login\n\
         POST /users/{id}/logout | Logout",
    );
    for (request, key) in [
        ("log a user in", "POST /users/{id}/login"),
        ("gracefully log the user out", "POST /users/{id}/logout"),
        ("log a remark in the user", "POST /users/{id}/logs"),
    ] {
        assert_eq!(search(&catalog, request, 1), [key], "{request}");
    }
}

#[test]
fn like_is_a_verb_too() {
    let catalog = catalog("POST /photos | Upload\nPOST /photos/{id}/reactions | React");
    assert_eq!(search(&catalog, "like a photo", 1), ["POST /photos/{id}/reactions"]);
    assert_eq!(search(&catalog, "I'd like to add a photo", 1), ["POST /photos"]);
}

#[test]
fn a_post_may_answer_a_question() {
    let catalog =
        catalog("POST /configs | Create a config\nPOST /configs/validate | Validate\nGET /configs | List configs");
    assert_eq!(search(&catalog, "is this config valid?", 1), ["POST /configs/validate"]);
}

#[test]
fn inner_fields_and_what_is_said_of_arguments_are_searched() {
    let patch = |fields| {
        let schema = json!({"properties": {"data": {"properties": fields}}});
        json!({"patch": {"requestBody": {"content": {"application/json": {"schema": schema}}}}})
    };
    let paths = json!({
        "/a": patch(json!({"size": {}})),
        "/b": patch(json!({"colour": {}})),
        "/c": patch(json!({"ttl": {"description": "Seconds until it is evicted."}})),
    });
    let description = Description::parse(json!({"openapi": "3.1.0", "paths": paths}).to_string().into()).unwrap();
    let catalog = Catalog::new(description.into(), &Target::default(), &Policy::default(), &[]).unwrap();
    assert_eq!(search(&catalog, "change the colour", 1), ["PATCH /b"]);
    assert_eq!(search(&catalog, "change when it is evicted", 1), ["PATCH /c"]);
}

#[test]
fn what_is_said_of_a_tag_is_searched() {
    let get = |tag| json!({"get": {"tags": [tag]}});
    let description = json!({
        "openapi": "3.0.3",
        "tags": [{"name": "Bundles", "description": "A bundle is a link that shares files."}, {"name": "Locks"}, 7],
        "paths": {"/locks": get("Locks"), "/bundles": get("Bundles")},
    });
    let description = Description::parse(description.to_string().into()).unwrap();
    let catalog = Catalog::new(description.into(), &Target::default(), &Policy::default(), &[]).unwrap();
    assert_eq!(search(&catalog, "share links", 1), ["GET /bundles"]);
}

#[test]
fn a_summary_may_say_more_than_the_method() {
    let catalog = catalog(
        "PUT /builds/{id}/name | Rename a build\nPATCH /builds/{id} | Cancel a build\nPOST /builds | Create a build",
    );
    assert_eq!(search(&catalog, "stop the build", 1), ["PATCH /builds/{id}"]);
    assert_eq!(search(&catalog, "kick off a build", 1), ["POST /builds"]);
}

#[test]
fn a_name_brings_the_searches_that_could_find_it() {
    let catalog = catalog("GET /books/{id}/reviews | Reviews\nGET /search/books | Search\nGET /search/people | Search");
    let hits = search(&catalog, "reviews of Ursula Le Guin", 5);
    assert_eq!(hits, ["GET /books/{id}/reviews", "GET /search/books", "GET /search/people"]);
}

#[test]
fn what_a_caller_may_not_see_is_neither_a_hit_nor_a_supplier() {
    let catalog = bind(FORGE, json!({"exclude": ["GET /repos/search"]}), json!([])).unwrap();
    let visible = |entry: Entry<'_>| !entry.operation().path.ends_with("/pulls");
    for request in ["merge the pull request in 'Apollo'", "GET /repos/search", "GET /repos/{owner}/{repo}/pulls"] {
        let hits = keys(catalog.search(request, 100, &visible).into_iter().map(|(_, entry)| entry));
        assert!(!hits.is_empty() && hits.iter().all(|key| !key.ends_with("/pulls") && *key != "GET /repos/search"));
    }
}

#[test]
fn a_greater_limit_only_adds_to_the_end() {
    let catalog = catalog(FORGE);
    let request = "comment on an issue of my repository";
    let all = search(&catalog, request, usize::MAX);
    for limit in 0..all.len() {
        assert_eq!(search(&catalog, request, limit), all[..limit]);
    }
    assert!(catalog.search(request, 100, &|_| true).is_sorted_by(|a, b| a.0 >= b.0));
}

#[test]
fn requests_without_known_words_find_nothing() {
    let catalog = catalog(FORGE);
    for request in ["", " ", "the", "how do I", "'", "zzzzqq", "İİİİİİ ßßßß 𝒳𝒳𝒳𝒳", ", and then", &"é".repeat(100_000)]
    {
        assert_eq!(search(&catalog, request, 10), [""; 0]);
    }
}

#[test]
fn words_are_found_in_scripts_without_spaces() {
    let catalog = catalog("GET /a | 获取用户列表\nGET /b | 获取订单详情");
    assert_eq!(search(&catalog, "查询订单", 5), ["GET /b"]);
}
