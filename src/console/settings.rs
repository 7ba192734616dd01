//! Each client's file format, and its way of passing on a secret.

use serde_json::{Map, Value, json};
use url::Url;

/// How a client reaches the gateway.
pub enum Transport {
    Http { url: Url, token_variable: Option<String> },
    Stdio(Launch),
}

pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// The environment variables that the client must pass on.
    pub variables: Vec<String>,
}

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

impl Transport {
    pub fn variables(&self) -> &[String] {
        match self {
            Self::Http { token_variable, .. } => token_variable.as_slice(),
            Self::Stdio(launch) => &launch.variables,
        }
    }
}

impl Client {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
        }
    }

    /// Where the settings go, and what is left to do.
    pub fn instructions(self, transport: &Transport) -> String {
        let place = match self {
            Self::ClaudeCode => ".mcp.json in your project",
            Self::ClaudeDesktop => "claude_desktop_config.json (Settings > Developer > Edit Config)",
            Self::Codex => "~/.codex/config.toml",
            Self::Cursor => "~/.cursor/mcp.json, or to .cursor/mcp.json in your project",
            Self::Vscode => ".vscode/mcp.json in your project",
        };
        let variables = transport.variables().join(", ");
        let secrets = match self {
            _ if variables.is_empty() => String::new(),
            Self::ClaudeDesktop => format!(" Fill in {variables} there."),
            Self::Vscode => format!(" VS Code will ask for {variables}."),
            _ => format!(" Set {variables} where the client starts."),
        };
        format!("Add this to {place}.{secrets}")
    }

    pub fn settings(self, name: &str, transport: &Transport) -> String {
        let mut server = if let Value::Object(server) = self.server(transport) { server } else { Map::new() };
        server.retain(|_, value| !value.is_null());
        match self {
            Self::Codex => toml(name, &server),
            Self::Vscode => {
                let prompt = |id| json!({"type": "promptString", "id": id, "description": id, "password": true});
                let inputs: Vec<_> = transport.variables().iter().map(prompt).collect();
                format!("{:#}", json!({"inputs": inputs, "servers": {name: server}}))
            }
            _ => format!("{:#}", json!({"mcpServers": {name: server}})),
        }
    }

    fn server(self, transport: &Transport) -> Value {
        let variables = Some(transport.variables()).filter(|variables| !variables.is_empty());
        let env: Option<Value> = variables.map(|names| names.iter().map(|name| (name, self.secret(name))).collect());
        let kind = |kind| matches!(self, Self::ClaudeCode | Self::Vscode).then_some(kind);
        match (transport, self) {
            (Transport::Stdio(Launch { command, args, .. }), Self::Codex) => {
                json!({"command": command, "args": args, "env_vars": variables})
            }
            (Transport::Stdio(Launch { command, args, .. }), _) => {
                json!({"type": kind("stdio"), "command": command, "args": args, "env": env})
            }
            (Transport::Http { url, token_variable }, Self::Codex) => {
                json!({"url": url, "bearer_token_env_var": token_variable})
            }
            (Transport::Http { url, token_variable }, Self::ClaudeDesktop) => {
                let mut args = ["-y", BRIDGE, url.as_str(), "--transport", "http-only"].map(String::from).to_vec();
                args.extend((url.scheme() == "http").then(|| "--allow-http".into()));
                if let Some(name) = token_variable {
                    args.extend(["--header".into(), format!("Authorization:${{{name}}}")]);
                }
                // `Bearer ` goes in the variable, because a space in an argument does not survive on Windows.
                let env = token_variable.as_ref().map(|name| json!({name: format!("Bearer {}", self.secret(name))}));
                json!({"command": "npx", "args": args, "env": env})
            }
            (Transport::Http { url, token_variable }, _) => {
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
