//! `reference`: a gateway's tools and operations, in Markdown.

use serde_json::json;

use super::{
    markdown::{code, property_type, table, text},
    output,
    setup::GatewayFlags,
    views::{cell, members},
};
use crate::{
    auth::Caller,
    gateway::{Ready, Tool},
    manifest::Dispatcher,
};

#[derive(clap::Args)]
pub struct Reference {
    #[command(flatten)]
    gateway: GatewayFlags,
}

impl Reference {
    pub async fn run(mut self) -> anyhow::Result<()> {
        self.gateway.need_no_server();
        let loaded = self.gateway.load().await?;
        let (gateway, manifest) = (&loaded.gateway, loaded.gateway.manifest());
        let mut blocks = vec![format!("# {}", text(&manifest.metadata.name)), "## Tools".into()];
        blocks.extend(gateway.tools(&Caller::local()).iter().flat_map(tool_blocks));
        for target in gateway.targets() {
            blocks.push(format!("## Operations of {}", code(target.name())));
            blocks.extend(operation_blocks(&*target.ready()?, &manifest.spec.dispatchers));
        }
        output::print(blocks.join("\n\n"))
    }
}

fn tool_blocks(tool: &Tool) -> Vec<String> {
    let access = if tool.read_only { "Read-only." } else { "Can write." };
    let mut blocks = vec![format!("### {}", code(&tool.name)), format!("{access} {}", text(&tool.description))];
    let schema = json!(tool.input_schema);
    let arguments = members(&schema["properties"]).map(|(name, argument)| {
        let meaning = argument["description"].as_str().unwrap_or_default();
        [code(name), property_type(&schema, name, &text), text(meaning)]
    });
    let arguments: Vec<_> = arguments.collect();
    if !arguments.is_empty() {
        blocks.push(table(["Argument", "Type", "Meaning"], arguments));
    }
    blocks
}

fn operation_blocks(ready: &Ready, dispatchers: &[Dispatcher]) -> Vec<String> {
    let mut blocks = Vec::new();
    for (resource, entries) in ready.catalog.resources(&|entry| ready.offers(entry)) {
        blocks.push(format!("### {}", code(resource)));
        let rows = entries.into_iter().map(|entry| {
            let holders = dispatchers.iter().filter(|dispatcher| entry.held_by(&dispatcher.name));
            let holders: Vec<_> = holders.map(|dispatcher| code(&dispatcher.name)).collect();
            let through = if holders.is_empty() { String::new() } else { format!(" in {}", holders.join(", ")) };
            let operation = entry.operation();
            [
                code(entry.action()) + &through,
                code(&operation.key),
                cell(&json!(entry.effect())),
                text(&operation.summary),
            ]
        });
        blocks.push(table(["Action", "Operation", "Effect", "Summary"], rows));
    }
    blocks
}
