//! Acting as the person, and keeping people apart.

use super::*;

async fn rig() -> Rig {
    Rig::with(|spec| spec["targets"][0]["credential"] = json!({"perPerson": true, "help": "See your profile."})).await
}

impl Rig {
    async fn connect_with(&self, name: &str, key: &str) -> Tokens {
        let back = self.signed_in(name).await.allow(&authorize(&[]), &[("credential.api", key)]).await;
        self.redeem(&back.returned("code"), &[]).await.into()
    }

    /// The credential that the upstream gets for a call with this token.
    async fn sent_for(&self, token: &str) -> String {
        let result = self.agent(token).call("GET /me", json!({})).await.ok();
        assert!(result["body"]["you_sent"].as_str().unwrap().contains("[masked]"), "{result}");
        self.upstream.take().last().unwrap().header("authorization").unwrap().into()
    }

    async fn assert_sends_nothing(&self, token: &str) {
        self.upstream.take();
        let error = self.agent(token).call("GET /me", json!({})).await.error("authentication_failed");
        assert!(error["hint"].as_str().unwrap().contains("https://gateway.example/console/credentials"));
        assert!(self.upstream.take().is_empty());
    }
}

#[tokio::test]
async fn each_person_acts_with_their_own_credential_and_nobody_borrows_one() {
    let rig = rig().await;
    assert!(rig.signed_in("ada").await.get(&authorize(&[])).await.text.contains("See your profile."));
    let (ada, bob) = (rig.connect_with("ada", "key-of-ada").await, rig.connect_with("bob", " key-of-bob\n").await);
    for _ in 0..2 {
        assert_eq!(rig.sent_for(&ada.access).await, "Bearer key-of-ada");
        assert_eq!(rig.sent_for(&bob.access).await, "Bearer key-of-bob");
        rig.assert_sends_nothing("static-token").await;
    }
    let cyd = rig.connect("cyd").await;
    rig.assert_sends_nothing(&cyd.access).await;
    for (token, signed_in) in [(&ada.access, true), (&cyd.access, false), (&bob.access, true)] {
        assert_eq!(rig.agent(token).tool("health", json!({})).await.ok()["targets"][0]["signed_in"], signed_in);
    }
    rig.assert_not_kept(&["key-of-ada", "key-of-bob"]).await;
}

#[tokio::test]
async fn a_credential_is_tried_replaced_and_removed_in_the_console() {
    let rig = rig().await;
    let mut browser = rig.signed_in("bob").await;
    let refused = browser.allow(&authorize(&[]), &[("credential.api", "refused-key")]).await;
    assert!(refused.status == 422 && refused.text.contains("refuses it") && !refused.text.contains("refused-key"));

    let (bob, page) = (rig.connect_with("bob", "first-key").await, "/console/credentials");
    assert_eq!(browser.submit(page, &[("credential.api", "two\r\nlines: x")]).await.status, 422);
    assert_eq!(rig.sent_for(&bob.access).await, "Bearer first-key");
    assert_eq!(browser.submit(page, &[("credential.api", "second-key")]).await.status, 303);
    assert_eq!([rig.sent_for(&bob.access).await, rig.sent_for(&bob.access).await], ["Bearer second-key"; 2]);
    assert!(!browser.get(page).await.text.contains("second-key"));
    assert_eq!(browser.submit(page, &[("remove", "api")]).await.status, 303);
    rig.assert_sends_nothing(&bob.access).await;
}

#[tokio::test]
async fn a_credential_does_not_follow_its_target_to_another_origin() {
    let mut rig = rig().await;
    let ada = rig.connect_with("ada", "key-of-ada").await;
    rig.upstream = Mock::start(|_| json_reply(200, json!({}))).await;
    let elsewhere = rig.upstream.url.clone();
    rig.restart(|spec| spec["targets"][0]["baseUrl"] = elsewhere.into()).await;
    rig.assert_sends_nothing(&ada.access).await;
}

#[tokio::test]
async fn a_shared_credential_cannot_stand_beside_it() {
    let mut spec = spec(&Mock::start(|_| json_reply(200, json!({}))).await);
    spec["targets"][0]["credential"] = json!({"perPerson": true, "file": "token"});
    assert!(Gateway::try_start(spec, &[]).await.err().unwrap().contains("perPerson takes no source"));
}

#[tokio::test]
async fn a_persons_plans_and_runs_are_hidden_from_every_other_token() {
    let rig = rig().await;
    let (ada, bob) = (rig.connect_with("ada", "key-of-ada").await, rig.connect_with("bob", "key-of-bob").await);
    let others = [&*ada.access, "static-token"];
    let plan = rig.agent(&bob.access).call("POST /notes", json!({})).await.ok();
    let apply = json!({"plan": plan["plan"], "summary": plan["summary"]});
    for token in others {
        assert!(rig.agent(token).tool("plan_changes", json!({"plan": plan["plan"]})).await.is_error);
        assert!(rig.agent(token).tool("apply_plan", apply.clone()).await.is_error);
    }
    let run = rig.agent(&bob.access).tool("apply_plan", apply.clone()).await.ok()["run"].as_str().unwrap().to_owned();
    let writes: Vec<_> = rig.upstream.take().into_iter().filter(|request| request.method == "POST").collect();
    assert_eq!(
        writes.iter().map(|write| write.header("authorization")).collect::<Vec<_>>(),
        [Some("Bearer key-of-bob")]
    );

    assert!(rig.agent(&bob.access).tool("list_runs", json!({})).await.text.contains(&run));
    for token in others {
        assert!(!rig.agent(token).tool("list_runs", json!({})).await.text.contains(&run));
        assert!(!rig.agent(token).tool("apply_plan", apply.clone()).await.text.contains(&run));
        for tool in ["list_runs", "plan_rollback"] {
            let (hidden, absent) = (json!({"run": run}), json!({"run": "r_none"}));
            let (hidden, absent) =
                (rig.agent(token).tool(tool, hidden).await, rig.agent(token).tool(tool, absent).await);
            assert_eq!(hidden.text.replace(&run, "r_none"), absent.text);
        }
    }
    rig.assert_not_kept(&["key-of-bob"]).await;
}
