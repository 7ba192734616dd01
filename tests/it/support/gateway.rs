//! The built binary as a server, and a client that speaks MCP to it.

use std::{
    path::Path,
    process::Stdio,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::{eventually, http, manifest};

/// The binary, with `home` as its working, home and data folder, and no other variable.
pub fn command(home: &Path) -> Command {
    let binary = std::env::var_os("GATEWRIGHT_BIN").unwrap_or_else(|| env!("CARGO_BIN_EXE_gatewright").into());
    let mut command = Command::new(binary);
    command.env_clear().env("HOME", home).current_dir(home).kill_on_drop(true).stdin(Stdio::null());
    command
}

/// A running `gatewright serve`. It dereferences to a client with no token.
pub struct Gateway {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    pub admin_url: String,
    /// Holds `gateway.yaml` and the other files.
    pub home: Arc<TempDir>,
    pub process: Child,
    client: Client,
    logs: Arc<Mutex<String>>,
}

impl Gateway {
    pub async fn start(spec: Value) -> Self {
        Self::with_files(spec, &[]).await
    }

    /// The files are written beside the manifest.
    pub async fn with_files(spec: Value, files: &[(&str, &str)]) -> Self {
        Self::try_start(spec, files).await.unwrap_or_else(|logs| panic!("the gateway did not start:\n{logs}"))
    }

    /// The error is what it wrote to stderr before it gave up.
    pub async fn try_start(spec: Value, files: &[(&str, &str)]) -> Result<Self, String> {
        let home = Self::home(spec, files);
        Self::launch(home, |command| command.args(["serve", "-f", "gateway.yaml"])).await
    }

    /// A folder with the manifest as `gateway.yaml`, and these files.
    pub fn home(spec: Value, files: &[(&str, &str)]) -> Arc<TempDir> {
        let home = tempfile::tempdir().unwrap();
        for (name, text) in files.iter().copied().chain([("gateway.yaml", &*manifest(spec).to_string())]) {
            std::fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(home.path().join(name), text).unwrap();
        }
        Arc::new(home)
    }

    /// Runs the command that `prepare` gives, on ports of the system's choosing.
    pub async fn launch(
        home: Arc<TempDir>,
        prepare: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self, String> {
        let mut command = command(home.path());
        command.env("GATEWRIGHT_LISTEN", "127.0.0.1:0").env("GATEWRIGHT_ADMIN_LISTEN", "127.0.0.1:0");
        let mut process = prepare(&mut command).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut logs = String::new();
        let listening = loop {
            let Some(line) = lines.next_line().await.unwrap() else {
                assert!(!process.wait().await.unwrap().success(), "it ended without an error:\n{logs}");
                return Err(logs);
            };
            logs += &format!("{line}\n");
            match serde_json::from_str::<Value>(&line) {
                Ok(entry) if entry["message"] == "listening" => break entry,
                _ => {}
            }
        };
        let logs = Arc::new(Mutex::new(logs));
        let sink = logs.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                *sink.lock().unwrap() += &format!("{line}\n");
            }
        });
        let [url, admin_url] =
            ["address", "admin_address"].map(|key| format!("http://{}", listening[key].as_str().unwrap()));
        let client = Client { url: format!("{url}/mcp"), http: http(), token: None };
        Ok(Self { url, admin_url, home, process, client, logs })
    }

    pub fn with_token(&self, token: &str) -> Client {
        Client { token: Some(token.into()), ..self.client.clone() }
    }

    /// What it has logged so far. The line of a call may come just after its answer.
    pub fn logs(&self) -> String {
        self.logs.lock().unwrap().clone()
    }

    pub async fn logged(&self, text: &str) {
        eventually(&format!("`{text}` in the logs"), async || self.logs().contains(text)).await;
    }

    /// The body of `/metrics` or `/status`.
    pub async fn admin(&self, path: &str) -> String {
        self.client.http.get(format!("{}{path}", self.admin_url)).send().await.unwrap().text().await.unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.home.path().join(name), text).unwrap();
    }

    /// Sends SIGTERM.
    pub async fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.process.id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    }
}

impl std::ops::Deref for Gateway {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

#[derive(Clone)]
pub struct Client {
    url: String,
    http: reqwest::Client,
    token: Option<String>,
}

/// A tool's result.
#[derive(Debug)]
pub struct Outcome {
    pub is_error: bool,
    pub text: String,
    pub json: Value,
    /// The blocks after the text.
    pub attachments: Vec<Value>,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(!self.is_error, "{}", self.text);
        self.json
    }

    /// The error, which must have this code.
    #[track_caller]
    pub fn error(self, code: &str) -> Value {
        assert!(self.is_error && self.json["error"]["code"] == code, "not {code}: {}", self.text);
        self.json["error"].clone()
    }
}

impl Client {
    /// A JSON-RPC request, to which headers can be added.
    pub fn request(&self, method: &str, params: Value) -> reqwest::RequestBuilder {
        let request = self.http.post(&self.url).header("accept", "application/json, text/event-stream");
        let request = request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.token.iter().fold(request, |request, token| request.bearer_auth(token))
    }

    /// The whole JSON-RPC response.
    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        let response = self.request(method, params).header("mcp-protocol-version", "2025-06-18").send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("{status}: {text}"))
    }

    pub async fn tools(&self) -> Vec<Value> {
        let response = self.rpc("tools/list", json!({})).await;
        response["result"]["tools"].as_array().unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.tools().await.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub async fn tool(&self, name: &str, arguments: Value) -> Outcome {
        let response = self.rpc("tools/call", json!({"name": name, "arguments": arguments})).await;
        let content = response["result"]["content"].as_array().unwrap_or_else(|| panic!("{response}"));
        let text = content[0]["text"].as_str().unwrap().to_owned();
        let json: Value = serde_json::from_str(&text).unwrap();
        assert!(json.is_object(), "{text}");
        Outcome { is_error: response["result"]["isError"] == true, text, json, attachments: content[1..].into() }
    }

    /// `call_operation`, with further arguments.
    pub async fn call(&self, operation: &str, mut arguments: Value) -> Outcome {
        arguments["operation"] = operation.into();
        self.tool("call_operation", arguments).await
    }
}
