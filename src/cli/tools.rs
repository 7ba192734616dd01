//! `search`, `describe` and `health`: the gateway's tools, for people and scripts.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use super::{
    output::Format,
    setup::{GatewayFlags, Loaded},
    views,
};
use crate::{
    auth::Caller,
    call::{Code, Failure, Output},
};

/// What every command that calls a tool takes.
#[derive(clap::Args)]
pub struct ToolFlags {
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub gateway: GatewayFlags,
}

impl ToolFlags {
    /// Loads the gateway. A script gets a failure to do so as JSON, like any other.
    pub async fn load(&self) -> anyhow::Result<Loaded> {
        let loaded = Loaded::new(&self.gateway.setup()?, self.gateway.logs.verbose).await;
        loaded.map_err(|error| self.format.fail(Failure::new(Code::ConfigurationError, format!("{error:#}"))))
    }

    pub async fn call(&self, loaded: &Loaded, tool: &str, arguments: Map<String, Value>) -> anyhow::Result<Output> {
        loaded.gateway.call_tool(&Caller::local(), tool, arguments).await.map_err(|failure| self.format.fail(failure))
    }

    /// Calls a tool with those of the arguments that are not null, and prints its result.
    pub async fn show(&self, tool: &str, arguments: Value, view: fn(&Value) -> String) -> anyhow::Result<Output> {
        let output = self.call(&self.load().await?, tool, present(arguments)).await?;
        self.format.show(&output.text, view)?;
        Ok(output)
    }
}

/// The members of an object that are not null.
pub fn present(object: Value) -> Map<String, Value> {
    let Value::Object(members) = object else { return Map::new() };
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

#[derive(clap::Args)]
pub struct Search {
    /// What you want to do, in your own words
    query: Vec<String>,
    /// Search only this target
    #[arg(long)]
    target: Option<String>,
    /// The most operations to show
    #[arg(long)]
    limit: Option<u32>,
    /// Go on from an earlier search
    #[arg(long)]
    cursor: Option<String>,
    #[command(flatten)]
    tool: ToolFlags,
}

impl Search {
    pub async fn run(mut self) -> anyhow::Result<()> {
        self.tool.gateway.need_no_server();
        let query = (!self.query.is_empty()).then(|| self.query.join(" "));
        let arguments = json!({"query": query, "target": self.target, "limit": self.limit, "cursor": self.cursor});
        self.tool.show("search_operations", arguments, views::search).await.map(drop)
    }
}

#[derive(clap::Args)]
pub struct Describe {
    /// `METHOD /path/{template}`, or an operationId
    #[arg(required = true, num_args = 1..=2)]
    operation: Vec<String>,
    /// The operation's target, where several have it
    #[arg(long)]
    target: Option<String>,
    /// Show this schema, which the description of the operation left folded
    #[arg(long)]
    schema: Option<String>,
    #[command(flatten)]
    tool: ToolFlags,
}

impl Describe {
    pub async fn run(mut self) -> anyhow::Result<()> {
        self.tool.gateway.need_no_server();
        let arguments = json!({"operation": self.operation.join(" "), "target": self.target, "schema": self.schema});
        self.tool.show("describe_operation", arguments, views::outline).await.map(drop)
    }
}

#[derive(clap::Args)]
pub struct Health {
    #[command(flatten)]
    tool: ToolFlags,
}

impl Health {
    pub async fn run(self) -> anyhow::Result<()> {
        let report: Value = serde_json::from_str(&self.tool.show("health", json!({}), views::health).await?.text)?;
        let failing: Vec<_> = views::items(&report["targets"])
            .filter(|target| target["reachable"] == false || target["signed_in"] == false || !target["error"].is_null())
            .map(|target| views::cell(&target["name"]))
            .collect();
        ensure!(failing.is_empty(), "not healthy: {}", failing.join(", "));
        Ok(())
    }
}
