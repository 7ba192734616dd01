//! The console's pages, as a browser without scripts uses them.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{
    Gateway,
    desk::{Desk, password_of},
    http,
};

/// Keeps cookies, follows redirects, and sends the last page's CSRF field with each form.
struct Browser {
    site: String,
    cookies: BTreeMap<String, String>,
    csrf: String,
}

struct Page {
    status: u16,
    path: String,
    html: String,
}

impl Page {
    #[track_caller]
    fn shows(&self, texts: &[&str]) -> &Self {
        texts.iter().for_each(|text| assert!(self.html.contains(text), "no `{text}` in {}", self.html));
        self
    }

    #[track_caller]
    fn lacks(&self, texts: &[&str]) {
        texts.iter().for_each(|text| assert!(!self.html.contains(text), "`{text}` in {}", self.html));
    }

    fn between(&self, start: &str, end: char) -> Option<&str> {
        self.html.split_once(start)?.1.split(end).next()
    }
}

impl Browser {
    fn new(gateway: &Gateway) -> Self {
        Self { site: gateway.url.clone(), cookies: BTreeMap::new(), csrf: String::new() }
    }

    async fn signed_in(desk: &Desk, name: &str) -> Self {
        let mut browser = Self::new(&desk.gateway);
        browser.get("/console").await;
        let page = browser.post("/console/sign-in", &[("name", name), ("password", &password_of(name))]).await;
        page.shows(&["Sign out"]);
        browser
    }

    async fn get(&mut self, path: &str) -> Page {
        self.send(path, None).await
    }

    async fn post(&mut self, path: &str, form: &[(&str, &str)]) -> Page {
        let csrf = self.csrf.clone();
        self.send(path, Some([form, &[("csrf", &csrf)]].concat())).await
    }

    async fn send(&mut self, path: &str, mut form: Option<Vec<(&str, &str)>>) -> Page {
        let mut path = path.to_owned();
        loop {
            let url = format!("{}{path}", self.site);
            let request = form.take().map_or_else(|| http().get(&url), |form| http().post(&url).form(&form));
            let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let reply = request.header("cookie", cookies.join("; ")).send().await.unwrap();
            for cookie in reply.headers().get_all("set-cookie") {
                let cookie = cookie::Cookie::parse(cookie.to_str().unwrap()).unwrap();
                self.cookies.insert(cookie.name().into(), cookie.value().into());
            }
            let policy = reply.headers()["content-security-policy"].to_str().unwrap();
            assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
            if let Some(next) = reply.headers().get("location") {
                path = next.to_str().unwrap().into();
                continue;
            }
            let page = Page { status: reply.status().as_u16(), path, html: reply.text().await.unwrap() };
            if let Some(csrf) = page.between(r#"name="csrf" value=""#, '"') {
                self.csrf = csrf.into();
            }
            return page;
        }
    }
}

#[tokio::test]
async fn a_person_approves_a_plan_and_rolls_its_run_back() {
    let desk = Desk::start(|_| {}).await;
    let plan = desk.plan("Renamed").await;
    let link =
        desk.apply(&plan).await.error("approval_required")["url"].as_str().unwrap().replace(&desk.gateway.url, "");
    let mut browser = Browser::signed_in(&desk, "approver").await;
    browser.get("/console").await.shows(&[&link, "Waiting", "token:agent"]);
    browser.get(&link).await.shows(&["Printer jams on duplex jobs", "Renamed", "Can be undone"]);
    // The session alone may have reached an agent's port.
    browser.post(&format!("{link}/approve"), &[]).await.shows(&["needs your password"]);
    browser.post(&format!("{link}/approve"), &[("password", "a guess")]).await.shows(&["password is wrong"]);
    desk.apply(&plan).await.error("approval_required");
    let password = [("password", &*password_of("approver"))];
    browser.post(&format!("{link}/approve"), &password).await.shows(&["Approved", "user:approver"]);
    desk.apply(&plan).await.ok();

    let run = browser.get(&link).await;
    run.shows(&["Approved by", "Roll back"]);
    let rollback = browser.post(&format!("{}/rollback", run.path), &[]).await;
    rollback.shows(&["Roll back 1 run", "Approve and apply"]);
    assert_eq!(desk.title().await, "Renamed");
    browser.post(&format!("{}/apply", rollback.path), &[]).await.shows(&["needs your password"]);
    browser.post(&format!("{}/apply", rollback.path), &password).await.shows(&["Applied", "Rolls back"]);
    assert_eq!(desk.title().await, "Printer jams on duplex jobs");
    browser.get(&run.path).await.shows(&["Rolled back"]).lacks(&["/rollback"]);

    browser
        .get("/console/journal?caller=token:agent&since=1h&outcome=")
        .await
        .shows(&[&run.path])
        .lacks(&["Roll back 1"]);
    browser.get("/console/journal?outcome=partial").await.shows(&["No runs"]);
    for bad in ["journal?since=whenever", "journal?label=%00", "journal/r_none", "plans/%00", "targets?from=-1"] {
        assert!(matches!(browser.get(&format!("/console/{bad}")).await.status, 400 | 404), "{bad}");
    }
}

#[tokio::test]
async fn only_an_approvers_own_form_decides() {
    let desk = Desk::start(|_| {}).await;
    let plan = desk.plan("Renamed").await;
    let link = format!("/console/plans/{}", plan["plan"].as_str().unwrap());
    let approve = format!("{link}/approve");
    desk.apply(&plan).await.error("approval_required");

    let mut stranger = Browser::new(&desk.gateway);
    for path in [&link, "/console/plans", "/console/journal", "/console/targets", "/console/clients"] {
        assert!(stranger.get(path).await.path.starts_with("/console/sign-in"), "{path}");
    }
    assert!(stranger.post(&approve, &[]).await.path.starts_with("/console/sign-in"));
    let mut writer = Browser::signed_in(&desk, "writer").await;
    writer.get("/console/plans").await.lacks(&[&link]);
    assert_eq!((writer.get(&link).await.status, writer.post(&approve, &[]).await.status), (403, 403));
    assert_eq!(Browser::signed_in(&desk, "reader").await.get("/console/journal").await.status, 403);

    let mut approver = Browser::signed_in(&desk, "approver").await;
    assert_eq!(approver.send(&approve, Some(vec![("csrf", &writer.csrf)])).await.status, 403);
    assert_eq!(approver.get(&approve).await.status, 405);
    desk.apply(&plan).await.error("approval_required");

    approver.post(&format!("{link}/reject"), &[("note", "Keep the title")]).await.shows(&["Rejected"]);
    assert_eq!(desk.apply(&plan).await.error("forbidden")["note"], "Keep the title");
}

#[tokio::test]
async fn a_plan_is_shown_whole_and_as_text_with_marks_on_what_is_final() {
    let desk = Desk::start(|spec| spec["limits"] = json!({"resultBytes": 2000})).await;
    let (markup, long) = ("<b>bold</b>\u{202e}", format!("{} the very end", "word ".repeat(5000)));
    let changes = json!([
        {"operation": "updateTicket", "path": {"id": 1}, "body": {"title": markup, "description": long}, "reason": markup},
        {"operation": "DELETE /comments/{id}", "path": {"id": 1}},
    ]);
    let plan = desk.agent.tool("plan_changes", json!({"changes": changes, "label": "<b>"})).await.ok();
    let page = Browser::signed_in(&desk, "approver")
        .await
        .get(&format!("/console/plans/{}", plan["plan"].as_str().unwrap()))
        .await;
    page.shows(&[
        r"&lt;b&gt;bold&lt;/b&gt;\u202e",
        "the very end",
        "1 change cannot be rolled back",
        "Cannot be undone",
    ]);
    page.lacks(&["<b>bold", "<bdi><b>", "\u{202e}"]);
}

#[tokio::test]
async fn targets_show_health_and_exactly_what_each_caller_reaches() {
    let desk = Desk::start(|spec| {
        spec["targets"][0]["exclude"] = json!(["* /people/**"]);
        spec["dispatchers"] = json!([{"name": "all", "include": ["*"]}, {"name": "tags", "resources": ["labels"]}]);
        spec["auth"]["tokens"][0]["dispatchers"] = json!(["tags"]);
    })
    .await;
    let mut admin = Browser::signed_in(&desk, "admin").await;
    admin
        .get("/console/targets")
        .await
        .shows(&["Healthy", "15 of 17", "/tickets/{id}", "needs approval"])
        .lacks(&["/people"]);
    admin.get("/console/targets?q=close+a+ticket").await.shows(&["Update, assign, label or close a ticket"]);
    admin.get("/console/targets?effect=destructive").await.shows(&["3 operations"]);
    admin.get("/console/targets?token=token:agent").await.shows(&["5 operations", "/labels"]).lacks(&["/tickets"]);
    admin.get("/console/targets?effect=withheld").await.shows(&["2 operations", "/people/{id}"]);

    let mut reader = Browser::signed_in(&desk, "reader").await;
    reader.get("/console/targets?effect=withheld").await.lacks(&["/people", "token:agent"]);
    reader.get("/console").await.shows(&["preview only"]).lacks(&["/console/journal"]);
}

#[tokio::test]
async fn clients_get_the_settings_of_client_config_and_a_console_key_is_no_token() {
    let desk = Desk::start(|_| {}).await;
    let (mut browser, url) = (Browser::signed_in(&desk, "approver").await, &desk.gateway.url);
    let (_, printed) = desk.shell(&format!("client-config cursor --name test --url {url}"), "").await;
    browser.get("/console/clients?client=Cursor").await.shows(&[&format!("{printed:#}").replace('"', "&quot;")]);

    browser.post("/console/key", &[]).await.shows(&["needs your password"]);
    let page = browser.post("/console/key", &[("password", &password_of("approver"))]).await;
    let key = page.between(r#"<pre class="copy">"#, '<').unwrap();
    assert_eq!(desk.gateway.with_token(key).request("tools/list", json!({})).send().await.unwrap().status(), 401);
    let session = browser.cookies.insert("gatewright-session".into(), key.into()).unwrap();
    assert!(browser.get("/console").await.path.starts_with("/console/sign-in"));
    desk.gateway.write("key", &session);
    let listed = desk.shell(&format!("approve --url {url} --token-file key"), "").await.1;
    assert_eq!(listed["error"]["code"], "authentication_failed");
    desk.gateway.write("key", key);
    let plan = desk.plan("By key").await;
    let line = format!("approve {} --url {url} --token-file key", plan["plan"].as_str().unwrap());
    assert_eq!(desk.shell(&line, "").await.1["by"], "user:approver");
}

#[tokio::test]
async fn the_demo_opens_onto_a_plan_and_a_journal() {
    let demo = Gateway::launch(Gateway::home(json!({}), &[]), |command| command.arg("demo")).await.unwrap();
    let mut browser = Browser::new(&demo);
    let home = browser.get("/console").await;
    let link = format!("/console/plans/{}", home.between(r#"href="/console/plans/"#, '"').unwrap());
    browser.get("/console/journal").await.shows(&["tidy-up", "Roll back 1 run"]);
    browser.get(&link).await.shows(&["It reports the same hourly drop", "Cannot be undone"]);
    browser.post(&format!("{link}/apply"), &[]).await.shows(&["3 of 3"]);
}

#[tokio::test]
async fn gateways_of_one_name_in_two_namespaces_share_no_people() {
    let desk = Desk::start(|_| {}).await;
    let mut browser = Browser::signed_in(&desk, "approver").await;
    let manifest = std::fs::read(desk.gateway.home.path().join("gateway.yaml")).unwrap();
    let mut manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    for (namespace, is_known) in [(None, true), (Some("other"), false)] {
        manifest["metadata"]["namespace"] = namespace.into();
        desk.gateway.write("twin.yaml", &manifest.to_string());
        let twin = Gateway::launch(desk.gateway.home.clone(), |command| command.args(["serve", "-f", "twin.yaml"]))
            .await
            .unwrap();
        browser.site = twin.url.clone();
        assert_eq!(browser.get("/console/journal").await.path == "/console/journal", is_known);
    }
}
