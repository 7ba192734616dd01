//! Each client's file format, and its way of passing on a secret.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use super::{Connection, launch::Launch};
use crate::cli::{exit::WrongUse, tools::present};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
}

/// Claude Desktop's file can only start programs. This one passes stdio on to a URL.
const BRIDGE: &str = "mcp-remote@0.18.3";

impl Connection {
    fn variables(&self) -> &[String] {
        match self {
            Self::Http { token_variable, .. } => token_variable.as_slice(),
            Self::Stdio(launch) => &launch.variables,
        }
    }

    /// Refuses text that a client would expand, since none of them has a way to escape it.
    fn check(&self) -> anyhow::Result<()> {
        for name in self.variables() {
            let plain = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            // Not quoted, in case it is the secret itself, given in place of its name.
            ensure!(plain, WrongUse("an environment variable's name takes only letters, digits and `_`".into()));
        }
        let Self::Stdio(Launch { command, args, .. }) = self else { return Ok(()) };
        for word in args.iter().chain([command]) {
            let literal = !word.contains("${") && !word.contains(char::is_control);
            ensure!(
                literal,
                "a client would not pass `{word}` on as it is; rename it without `${{` or control characters"
            );
        }
        Ok(())
    }
}

impl Client {
    /// Where the settings go, and what is left to do.
    pub(super) fn instructions(self, connection: &Connection) -> String {
        let place = match self {
            Self::ClaudeCode => ".mcp.json in your project",
            Self::ClaudeDesktop => "claude_desktop_config.json (Settings > Developer > Edit Config)",
            Self::Codex => "~/.codex/config.toml",
            Self::Cursor => "~/.cursor/mcp.json, or to .cursor/mcp.json in your project",
            Self::Vscode => ".vscode/mcp.json in your project",
        };
        let variables = connection.variables().join(", ");
        let secrets = match self {
            _ if variables.is_empty() => String::new(),
            Self::ClaudeDesktop => format!(" Fill in {variables} there."),
            Self::Vscode => format!(" VS Code will ask for {variables}."),
            _ => format!(" Set {variables} where the client starts."),
        };
        format!("Add this to {place}.{secrets}")
    }

    pub(super) fn settings(self, name: &str, connection: &Connection) -> anyhow::Result<String> {
        connection.check()?;
        let server = present(self.server(connection));
        Ok(match self {
            Self::Codex => toml(name, &server),
            Self::Vscode => {
                let prompt = |id| json!({"type": "promptString", "id": id, "description": id, "password": true});
                let inputs: Vec<_> = connection.variables().iter().map(prompt).collect();
                format!("{:#}", json!({"inputs": inputs, "servers": {name: server}}))
            }
            _ => format!("{:#}", json!({"mcpServers": {name: server}})),
        })
    }

    fn server(self, connection: &Connection) -> Value {
        let variables = Some(connection.variables()).filter(|variables| !variables.is_empty());
        let env: Option<Value> = variables.map(|names| names.iter().map(|name| (name, self.secret(name))).collect());
        let kind = |kind| matches!(self, Self::ClaudeCode | Self::Vscode).then_some(kind);
        match (connection, self) {
            (Connection::Stdio(Launch { command, args, .. }), Self::Codex) => {
                json!({"command": command, "args": args, "env_vars": variables})
            }
            (Connection::Stdio(Launch { command, args, .. }), _) => {
                json!({"type": kind("stdio"), "command": command, "args": args, "env": env})
            }
            (Connection::Http { url, token_variable }, Self::Codex) => {
                json!({"url": url, "bearer_token_env_var": token_variable})
            }
            (Connection::Http { url, token_variable }, Self::ClaudeDesktop) => {
                let mut args = ["-y", BRIDGE, url.as_str(), "--transport", "http-only"].map(String::from).to_vec();
                args.extend((url.scheme() == "http").then(|| "--allow-http".into()));
                if let Some(name) = token_variable {
                    args.extend(["--header".into(), format!("Authorization:${{{name}}}")]);
                }
                // `Bearer ` goes in the variable, because a space in an argument does not survive on Windows.
                let env = token_variable.as_ref().map(|name| json!({name: format!("Bearer {}", self.secret(name))}));
                json!({"command": "npx", "args": args, "env": env})
            }
            (Connection::Http { url, token_variable }, _) => {
                let header = |name: &String| json!({"Authorization": format!("Bearer {}", self.secret(name))});
                json!({"type": kind("http"), "url": url, "headers": token_variable.as_ref().map(header)})
            }
        }
    }

    /// What stands for a variable's value in this client's JSON.
    fn secret(self, variable: &str) -> String {
        match self {
            Self::ClaudeCode => format!("${{{variable}}}"),
            Self::Cursor => format!("${{env:{variable}}}"),
            Self::Vscode => format!("${{input:{variable}}}"),
            Self::ClaudeDesktop | Self::Codex => format!("<the value of {variable}>"),
        }
    }
}

/// JSON's strings and lists of strings are TOML's too.
fn toml(name: &str, server: &Map<String, Value>) -> String {
    let settings = server.iter().map(|(key, value)| format!("\n{key} = {value}"));
    format!("[mcp_servers.{}]{}", Value::from(name), settings.collect::<String>())
}
