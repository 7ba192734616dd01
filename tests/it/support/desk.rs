//! The sample help desk behind a gateway, with an agent's token and people who sign in.

use std::process::Stdio;

use gatewright::demo::SampleApi;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::{Client, Gateway, Outcome, command, hash, home_with_store};

pub const AGENT_TOKEN: &str = "the-token-of-the-agent";

pub struct Desk {
    pub gateway: Gateway,
    pub agent: Client,
    pub spec: Value,
    _api: SampleApi,
}

pub fn password_of(name: &str) -> String {
    format!("the password of {name}")
}

pub fn user(name: &str, access: &str, password: &str) -> Value {
    json!({"name": name, "access": access, "passwordHash": hash(password)})
}

impl Desk {
    /// Every write needs approval, unless `edit` says otherwise. Each user is named for their access.
    pub async fn try_start(edit: impl FnOnce(&mut Value)) -> Result<Self, String> {
        let api = SampleApi::start().await.unwrap();
        let people = [("reader", "read"), ("writer", "write"), ("approver", "approve"), ("admin", "admin")];
        let users = people.map(|(name, access)| user(name, access, &password_of(name)));
        let mut spec = json!({
            "targets": [api.target()],
            "writes": {"mode": "approved", "allowDestructive": true, "allowForce": true},
            "auth": {"tokens": [{"name": "agent", "access": "write", "file": "token"}], "users": users},
        });
        edit(&mut spec);
        let (home, _) = home_with_store(spec, &[("token", AGENT_TOKEN)]).await;
        let written = std::fs::read(home.path().join("gateway.yaml")).unwrap();
        let spec = serde_json::from_slice::<Value>(&written).unwrap()["spec"].take();
        let gateway = Gateway::launch(home, |command| command.args(["serve", "-f", "gateway.yaml"])).await?;
        Ok(Self { agent: gateway.with_token(AGENT_TOKEN), gateway, spec, _api: api })
    }

    pub async fn start(edit: impl FnOnce(&mut Value)) -> Self {
        Self::try_start(edit).await.unwrap_or_else(|logs| panic!("the gateway did not start:\n{logs}"))
    }

    /// The agent's plan to give ticket 1 this title.
    pub async fn plan(&self, title: &str) -> Value {
        self.agent.call("updateTicket", json!({"path": {"id": 1}, "body": {"title": title}})).await.ok()
    }

    pub async fn apply(&self, plan: &Value) -> Outcome {
        self.agent.tool("apply_plan", json!({"plan": plan["plan"], "summary": plan["summary"]})).await
    }

    pub async fn title(&self) -> String {
        let ticket = self.agent.call("GET /tickets/{id}", json!({"path": {"id": 1}})).await.ok();
        ticket["body"]["title"].as_str().unwrap().into()
    }

    /// Runs a command in the gateway's own folder, and gives its exit code and the JSON that it prints.
    pub async fn shell(&self, line: &str, stdin: &str) -> (i32, Value) {
        let mut command = command(self.gateway.home.path());
        command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that needs no password may have ended already.
        child.stdin.take().unwrap().write_all(format!("{stdin}\r\n").as_bytes()).await.ok();
        let output = child.wait_with_output().await.unwrap();
        let printed = serde_json::from_slice(&output.stdout);
        (output.status.code().unwrap(), printed.unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into()))
    }

    /// Runs a command by `--url`, signed in as this user.
    pub async fn remote(&self, name: &str, line: &str) -> (i32, Value) {
        self.shell(&format!("{line} --url {}/mcp --user {name}", self.gateway.url), &password_of(name)).await
    }
}
