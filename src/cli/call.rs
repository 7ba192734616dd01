//! `call`: an operation, a dispatcher's action or a direct tool.

mod arguments;

use serde_json::{Map, Value, json};

use self::arguments::ArgumentFlags;
use super::{
    exit::WrongUse,
    tools::{ToolFlags, present},
    views,
};
use crate::{auth::Caller, gateway::Gateway, manifest::BUILT_IN_TOOLS};

const EXAMPLES: &str = "\
Examples:
  gatewright call GET /tickets --query status=open --select id,title
  gatewright call updateTicket --path id=7 --field status=closed --field labels:=[1,4]
  gatewright call POST /documents --multipart title=Lease --upload document=lease.pdf --apply
  gatewright call support help
  gatewright call support tickets retrieve --path id=7";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Call {
    /// `METHOD /path/{template}`, an operationId, a direct tool, or `DISPATCHER [RESOURCE] ACTION`
    #[arg(required = true, num_args = 1..=3, value_name = "OPERATION")]
    words: Vec<String>,
    /// The operation's target, where several have it
    #[arg(long)]
    target: Option<String>,
    #[command(flatten)]
    arguments: ArgumentFlags,
    /// Keep only these fields of the reply
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    select: Option<Vec<String>>,
    /// Skip this many items of a list, or characters of a text
    #[arg(long)]
    offset: Option<u64>,
    /// Send a write, and not just preview it; needs the write mode `immediate`
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    tool: ToolFlags,
}

impl Call {
    pub async fn run(self) -> anyhow::Result<()> {
        let apply = self.apply.then_some(true);
        let options = json!({"target": self.target, "select": self.select, "offset": self.offset, "apply": apply});
        let given = self.arguments.added_to(present(options))?;

        let loaded = self.tool.load().await?;
        let (tool, mut arguments) = addressed(&loaded.gateway, &self.words, self.target.is_some())?;
        arguments.extend(given);
        let output = self.tool.call(&loaded, tool, arguments).await?;
        #[derive(serde::Deserialize)]
        struct Marked {
            private: Vec<String>,
        }
        if let Ok(Marked { private }) = serde_json::from_str(&output.text) {
            super::output::note(format_args!("Showing private text: {}.", private.join(", ")));
        }
        self.tool.format.show(&output.text, views::call)
    }
}

/// The tool that the words mean, and the arguments that choose the operation within it.
fn addressed<'a>(
    gateway: &Gateway,
    words: &'a [String],
    has_target: bool,
) -> Result<(&'a str, Map<String, Value>), WrongUse> {
    let spec = &gateway.manifest().spec;
    let is_dispatcher = |name: &str| spec.dispatchers.iter().any(|dispatcher| dispatcher.name == name);
    let is_direct_tool = |name: &str| {
        // Most are named as their operationId, which is what goes with a target.
        !has_target
            && !BUILT_IN_TOOLS.contains(&name)
            && spec.targets.iter().any(|target| !target.direct_tools.is_empty())
            && gateway.tools(&Caller::local()).iter().any(|tool| tool.name == name)
    };
    let (tool, arguments) = match words {
        [method, path] if path.starts_with('/') => ("call_operation", json!({"operation": format!("{method} {path}")})),
        [name] if is_dispatcher(name) => (name.as_str(), json!({"action": "help"})),
        [name, action] if is_dispatcher(name) => (name.as_str(), json!({"action": action})),
        [name, resource, action] if is_dispatcher(name) => {
            (name.as_str(), json!({"resource": resource, "action": action}))
        }
        [name] if is_direct_tool(name) => (name.as_str(), json!({})),
        [operation] => ("call_operation", json!({"operation": operation})),
        _ => {
            let names: Vec<_> = spec.dispatchers.iter().map(|dispatcher| dispatcher.name.as_str()).collect();
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            let words = words.join(" ");
            return Err(WrongUse(format!(
                "`{words}` is neither `METHOD /path` nor `DISPATCHER [RESOURCE] ACTION` (dispatchers: {known}); \
                 arguments go in flags, such as --path id=7"
            )));
        }
    };
    Ok((tool, present(arguments)))
}
