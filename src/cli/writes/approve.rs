//! `approve`: a person's decision on a plan. It always takes a sign-in, since the agent may have a shell too.

use std::io::{self, IsTerminal};

use anyhow::ensure;
use serde_json::Value;

use super::{Session, remote::RemoteFlags, view};
use crate::{
    call::{Code, Failure},
    cli::{
        exit::WrongUse,
        output::{self, table},
        password,
        tools::ToolFlags,
        views::{cell, items},
    },
    console::Command,
};

#[derive(clap::Args)]
pub struct Approve {
    /// The plan's id. Without it, the open plans are listed
    plan: Option<String>,
    /// Reject it, for good
    #[arg(long, requires = "plan")]
    reject: bool,
    /// Tell the agent why it was rejected
    #[arg(long, requires = "reject")]
    note: Option<String>,
    /// On a terminal, do not show the plan and ask first
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    tool: ToolFlags,
    #[command(flatten)]
    remote: RemoteFlags,
}

impl Approve {
    pub async fn run(self) -> anyhow::Result<()> {
        if let Some(remote) = self.remote.connect(&self.tool.gateway, self.tool.format)? {
            return self.decide(async |command| remote.ask(&command).await).await;
        }
        let user = self.remote.user.as_deref();
        let user = user.ok_or_else(|| WrongUse("name a person who may approve with --user".into()))?;
        Session::run(&self.tool, async |session| {
            let (gateway, people) = (&session.loaded.gateway, session.loaded.gateway.people());
            let identity = people.check_password(user, &password::ask()?).await;
            let Some(person) = identity.as_ref().and_then(|identity| people.person(identity)) else {
                return Err(session.fail(Failure::new(Code::AuthenticationFailed, "the name or password is wrong")));
            };
            let ask = async |command: Command| {
                command.run(gateway, &person, identity.as_ref()).await.map_err(|failure| session.fail(failure))
            };
            self.decide(ask).await
        })
        .await
    }

    async fn decide(&self, ask: impl AsyncFn(Command) -> anyhow::Result<Value>) -> anyhow::Result<()> {
        let format = self.tool.format;
        let Some(plan) = self.plan.clone() else {
            return format.show(&ask(Command::Plans {}).await?.to_string(), list);
        };
        if io::stdin().is_terminal() && !format.is_json() && !self.yes {
            output::print_styled(&view::plan(&ask(Command::Plan { plan: plan.clone() }).await?))?;
            output::print(if self.reject { "\nReject this plan? [y/N]" } else { "\nApprove this plan? [y/N]" })?;
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "the plan was left as it is");
        }
        let decided = ask(Command::Decide { plan, approve: !self.reject, note: self.note.clone() }).await?;
        format.show(&decided.to_string(), |plan| {
            format!("Plan {} is {}: {}", cell(&plan["plan"]), cell(&plan["state"]), cell(&plan["summary"]))
        })
    }
}

fn list(result: &Value) -> String {
    const COLUMNS: [&str; 5] = ["plan", "state", "caller", "expires", "summary"];
    table(&COLUMNS, items(&result["plans"]).map(|plan| COLUMNS.map(|column| cell(&plan[column]))))
}
