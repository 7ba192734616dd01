//! `client-config`: the settings that connect an MCP client. They name secrets and never hold one.

mod formats;
mod launch;

use anyhow::ensure;
use url::{Host, Url};

use self::{formats::Client, launch::Launch};
use super::{exit::WrongUse, output, setup::GatewayFlags};

#[derive(clap::Args)]
#[command(after_help = "With a manifest or the short form, the client starts the gateway itself, over stdio.")]
pub struct ClientConfig {
    client: Client,
    /// Connect to a running gateway, with the token in the variable that --token-env names
    #[arg(long, conflicts_with_all = ["manifest", "openapi", "docker", "state", "secrets_dir", "config_dir"])]
    #[arg(conflicts_with_all = ["base_url", "credential_env", "credential_file", "token_file", "verbose"])]
    #[arg(conflicts_with_all = ["writes", "allow_destructive", "result_bytes"])]
    url: Option<Url>,
    /// Have the client start the gateway with `docker run -i`
    #[arg(long, value_name = "IMAGE", num_args = 0..=1, require_equals = true, default_missing_value = IMAGE)]
    docker: Option<String>,
    /// The server's name in the client [default: the manifest's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    gateway: GatewayFlags,
}

const IMAGE: &str = concat!("gatewright:", env!("CARGO_PKG_VERSION"));

/// How a client reaches the gateway.
enum Connection {
    Http { url: Url, token_variable: Option<String> },
    Stdio(Launch),
}

impl ClientConfig {
    pub fn run(self) -> anyhow::Result<()> {
        let (name, connection) = match self.url {
            Some(url) => ("gatewright".into(), http(url, self.gateway.short.token.token_env)?),
            None => {
                let named = self.gateway.manifest.is_some() || self.gateway.short.openapi.is_some();
                let ways = "give --url URL for a running gateway, or -f MANIFEST or --openapi FILE|URL for stdio";
                ensure!(named, WrongUse(ways.into()));
                let (name, launch) = Launch::of(&self.gateway, self.docker.as_deref())?;
                (name, Connection::Stdio(launch))
            }
        };
        let settings = self.client.settings(&self.name.unwrap_or(name), &connection)?;
        output::note(self.client.instructions(&connection));
        output::print(settings)
    }
}

fn http(mut url: Url, token_variable: Option<String>) -> anyhow::Result<Connection> {
    ensure!(matches!(url.scheme(), "http" | "https"), WrongUse("--url must start with http:// or https://".into()));
    let bare = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    ensure!(bare, WrongUse("--url takes no user, password or query; name the token with --token-env".into()));
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    // Off loopback, a gateway always asks who is calling.
    let token_variable = token_variable.or_else(|| (!is_loopback(&url)).then(|| "GATEWRIGHT_TOKEN".into()));
    Ok(Connection::Http { url, token_variable })
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}
