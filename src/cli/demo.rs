//! `demo`: the sample API behind a gateway.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Context;

use super::{
    output,
    serve::Listeners,
    setup::{self, TokenFlags, Verbosity},
};
use crate::{
    auth::hash_password,
    demo::{SampleApi, make_history},
    manifest::{Manifest, Role, Spec, User, WriteMode, Writes},
    server::{self, Server},
    sources::Setup,
    store::random_id,
    telemetry::{self, Logs},
};

const APPROVER: &str = "demo";

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    listeners: Listeners,
    /// Whether writes to the sample API are applied, or only previewed
    #[arg(long, value_name = "MODE", env = "GATEWRIGHT_WRITES", default_value = "planned")]
    writes: WriteMode,
    #[command(flatten)]
    token: TokenFlags,
    #[command(flatten)]
    logs: Verbosity,
}

impl Demo {
    pub async fn run(self) -> anyhow::Result<()> {
        let _telemetry = telemetry::init(Logs::Json, self.logs.verbose)?;
        let api = SampleApi::start().await.context("cannot start the sample API")?;
        // The journal lasts as long as the data that it is about. A bare image has no /tmp.
        let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in(".")).ok();
        let state = folder.as_ref().map(|folder| folder.path().join("state.db").to_string_lossy().into_owned());
        let mode = if state.is_some() { self.writes } else { WriteMode::Disabled };
        if mode != self.writes {
            output::note("warning: there is no folder for the journal, so writes are only previewed; set TMPDIR");
        }

        let writes = Writes { mode, allow_destructive: true, ..Writes::default() };
        let mut spec = Spec { targets: vec![api.target()], writes, auth: self.token.auth(), ..Spec::default() };
        let needs_token = spec.auth.is_some();
        let password = (mode == WriteMode::Approved).then(|| random_id(""));
        if let Some(password) = &password {
            let password_hash = Some(hash_password(password).map_err(anyhow::Error::msg)?);
            let approver = User { name: APPROVER.into(), access: Role::Admin, password_hash, ..User::default() };
            spec.auth.get_or_insert_default().users.push(approver);
        }
        let setup = Setup { state, ..setup::given(Manifest::new("demo", spec)) };

        if self.listeners.stdio {
            return server::serve_stdio(setup, self.listeners.admin_listen).await;
        }
        let server = Server::bind(setup, self.listeners.options()).await?;
        if mode != WriteMode::Disabled {
            make_history(&server.gateway()).await.context("cannot make the sample history")?;
        }
        output::print(welcome(server.address(), &api, needs_token, password.as_deref()))?;
        server.run().await
    }
}

fn welcome(mut address: SocketAddr, api: &SampleApi, needs_token: bool, password: Option<&str>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}/mcp");
    let word = output::shell_word(&url);
    let api = api.url().origin().ascii_serialization();
    let (header, variable) = match needs_token {
        true => (r#" --header "Authorization: Bearer $TOKEN""#, " --token-env TOKEN"),
        false => ("", ""),
    };
    let console = match password {
        Some(password) => {
            format!("\nIts console is at http://{address}/console (name: {APPROVER}, password: {password})")
        }
        None if needs_token => String::new(),
        None => format!("\nIts console is at http://{address}/console"),
    };
    format!(
        "A sample help desk is served over MCP at {url}{console}

Connect a client:
  claude mcp add --transport http helpdesk {word}{header}
  gatewright client-config cursor --url {word}{variable}   # or claude-desktop, codex, vscode

Then ask it: \"Which open tickets have no label? Label and assign them.\"

Or look around from another terminal:
  export GATEWRIGHT_OPENAPI={api}/openapi.yaml GATEWRIGHT_BASE_URL={api}
  gatewright search close a ticket
  gatewright call GET /tickets --query status=open

The data is kept in memory. Stop with Ctrl-C.
"
    )
}
