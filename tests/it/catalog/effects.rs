use gatewright::manifest::Effect::{self, Destructive, Read, Sensitive, Write};
use serde_json::json;

use super::{bind, catalog, entry};

fn assert_all(effect: Effect, lines: &str) {
    let catalog = catalog(lines);
    let wrong: Vec<_> =
        catalog.entries().filter(|e| e.effect() != effect).map(|e| (e, e.effect(), e.guess())).collect();
    assert!(wrong.is_empty(), "not {effect:?}: {wrong:#?}");
}

#[test]
fn plain_reads_stay_reads() {
    assert_all(
        Read,
        "GET /deleted-items
        GET /runs
        GET /trash
        GET /sync
        GET /jobs/{id}/restart-policy
        GET /reset-history
        GET /stop-points
        GET /items/resume | Gets the items to resume
        GET /exec/{id}/json | Inspect an exec instance
        GET /plugins/{id}/stream | Subscribe to events
        GET /environments/{id}/delete-impact
        GET /usage/tokens
        GET /secrets/public-key
        GET /users/{name}/keys | List public keys
        GET /password-policy
        GET /projects/{id}/permissions
        GET /providers/proxy
        HEAD /files/{id}",
    );
}

#[test]
fn a_get_that_acts_is_a_write() {
    assert_all(
        Write,
        "GET /logout
        GET /sign-out
        GET /jobs/{id}/restart
        GET /jobs/{id}/run
        GET /pods/{name}/exec
        GET /pods/{name}/attach
        GET /views.open | Open a view
        GET /oauth/callback
        GET /api/mail/now | | | send_mail_api_mail_now_get",
    );
}

#[test]
fn plain_writes_stay_writes() {
    assert_all(
        Write,
        "POST /tags
        PUT /retention/clear-policy
        POST /messages/{id}/untrash | Removes the message from the trash
        POST /items/{id}/undoDelete
        POST /items/{id}/restore
        POST /user/deletion/cancel
        POST /transfers
        POST /payments/{id}/increment_authorization",
    );
}

#[test]
fn what_destroys_is_destructive_whatever_its_method() {
    assert_all(
        Destructive,
        "DELETE /tags/{id}
        GET /cache/purge
        POST /documents/bulk_delete
        POST /trash/empty
        POST /messages/{id}/trash
        POST /chat.delete
        POST /things/{id} | Deletes a thing
        POST /things | | | wipeThings
        POST /pods/{name}/eviction
        POST /user/deletion/confirm
        POST /backups/{id}/restore",
    );
}

#[test]
fn credentials_grants_and_outlets_are_sensitive() {
    assert_all(
        Sensitive,
        "POST /users/{name}/tokens
        GET /runners/registration-token
        GET /settings/token/calendar
        GET /secrets/{name}
        GET /oauth.access
        GET /api/auth/refresh | | | refresh_token_api_auth_refresh_get
        PUT /users/{id}/password
        GET /hooks
        POST /share_links
        POST /documents/{id}/email
        PUT /repos/{repo}/collaborators/{name}
        PUT /teams/{id}/members/{name}
        PUT /albums/{id}/users | Share an album with users
        POST /users/{id}/promote-admin
        POST /repos/{repo}/transfer
        GET /pods/{name}/proxy/{path}",
    );
    assert!(entry(&catalog("DELETE /tokens/{id}"), "DELETE /tokens/{id}").destroys());
}

#[test]
fn arguments_that_ask_to_destroy_raise_a_write() {
    let catalog = catalog("POST /bulk\nGET /log");
    let effect = |key, arguments| entry(&catalog, key).effect_with(&arguments);
    assert_eq!(effect("POST /bulk", json!({"body": {"method": "remove_tag"}})), Write);
    assert_eq!(effect("POST /bulk", json!({"body": [{"op": "remove", "path": "/tags/0"}]})), Write);
    assert_eq!(effect("POST /bulk", json!({"body": {"files": [{"operation": " DELETE"}]}})), Destructive);
    assert_eq!(effect("POST /bulk", json!({"body": "{\"action\": \"empty\"}"})), Destructive);
    assert_eq!(effect("GET /log", json!({"query": {"action": "delete"}})), Read);
}

#[test]
fn a_rule_replaces_the_guess_and_reads_doubt_the_careful_way() {
    let effects = json!([
        {"operations": ["POST /search"], "effect": "read"},
        {"operations": ["POST /edit"], "effect": "destructive", "when": {"body.all": true}},
        {"operations": ["POST /edit"], "effect": "read", "when": {"body.dry_run": true}},
    ]);
    let catalog = bind("POST /search\nPOST /edit", json!({"policy": {"effects": effects}}), json!([])).unwrap();
    assert_eq!(entry(&catalog, "POST /search").effect(), Read);
    let effect = |body| entry(&catalog, "POST /edit").effect_with(&json!({"body": body}));
    assert_eq!(effect(json!({"all": false})), Write);
    assert_eq!(effect(json!({"ALL": "1"})), Destructive);
    assert_eq!(effect(json!({"dry_run": true})), Read);
    assert_eq!(effect(json!({"dry_run": "yes"})), Write);
    assert_eq!(effect(json!({"dry_run": true, "all": true})), Destructive);
}
