//! The tools that a caller sees. Every word here is paid for in each conversation.

use serde_json::{Map, Value, json};

use super::{Gateway, Ready};
use crate::{
    auth::Caller,
    catalog::{Entry, describe::input_schema},
    manifest::{Access, Dispatcher, WriteMode},
    openapi::clip,
};

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub read_only: bool,
    pub destructive: bool,
}

impl Tool {
    /// A read-only tool.
    pub(super) fn new(name: &str, description: impl Into<String>, required: &[&str], properties: Value) -> Self {
        let mut input_schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties)]);
        if !required.is_empty() {
            input_schema.insert("required".into(), required.into());
        }
        Self { name: name.into(), description: description.into(), input_schema, read_only: true, destructive: false }
    }

    fn with(mut self, more: Value) -> Self {
        let properties = self.input_schema.entry("properties").or_insert_with(|| json!({}));
        if let (Value::Object(properties), Value::Object(more)) = (properties, more) {
            properties.extend(more);
        }
        self
    }

    /// Adds `apply`, where one of these targets lets the caller write in one step.
    fn applying<'a>(self, caller: &Caller, targets: impl Iterator<Item = &'a Ready>) -> Self {
        let immediate: Vec<_> = targets.filter(|ready| ready.writes.mode == WriteMode::Immediate).collect();
        if immediate.is_empty() || caller.access != Access::Write {
            return self;
        }
        // An update overwrites what was there, which is what MCP means by destructive.
        Self { read_only: false, destructive: true, ..self }
            .with(json!({"apply": {"type": "boolean", "description": "Send a write now"}}))
    }
}

fn groups() -> Value {
    json!({
        "path": {"type": "object"},
        "query": {"type": "object"},
        "header": {"type": "object"},
        "cookie": {"type": "object"},
        "body": {"type": ["object", "array", "string", "number", "boolean"], "items": {}},
        "multipart": {"type": "object", "description": "A file is {filename, media_type, data_base64}"},
    })
}

fn view() -> Value {
    json!({
        "select": {"type": "array", "items": {"type": "string"}, "description": "Reply fields to keep, as a.b"},
        "offset": {"type": "integer"},
    })
}

impl Gateway {
    /// In a stable order.
    pub fn tools(&self, caller: &Caller) -> Vec<Tool> {
        let open = self.targets.iter().filter(|target| target.is_open_to(caller));
        let ready: Vec<_> = open.filter_map(|target| target.ready().ok()).collect();
        let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
        let mut tools = vec![
            Tool::new(
                "search_operations",
                "Find API operations by what you want to do, best first. With no query, list the resources.",
                &[],
                json!({"query": text, "target": text, "limit": number, "cursor": text}),
            ),
            Tool::new(
                "describe_operation",
                "Get an operation's typed arguments, an example and its reply. `schema` opens a folded part.",
                &["operation"],
                json!({"operation": text, "target": text, "schema": text}),
            ),
            Tool::new(
                "call_operation",
                "Call an operation, such as `GET /pets/{id}` with path {id: 7}. A read gives its reply; pass its \
                 `next` back for more. A write gives only a plan.",
                &["operation"],
                json!({"operation": text, "target": text}),
            )
            .with(groups())
            .with(view())
            .applying(caller, ready.iter().map(|ready| &**ready)),
            Tool::new("health", "Check that each API is reachable and signed in.", &[], json!({})),
        ];
        tools.extend(self.write_tools(caller));
        tools.extend(
            self.manifest.spec.dispatchers.iter().filter_map(|dispatcher| self.dispatcher_tool(caller, dispatcher)),
        );
        for ready in &ready {
            let direct = ready.catalog.direct_tools().iter().map(|(name, index)| (name, ready.catalog.entry(*index)));
            let shown = direct.filter(|(_, entry)| ready.shows(caller, *entry));
            tools.extend(shown.map(|(name, entry)| self.direct(caller, ready, name, entry)));
        }
        tools
    }

    fn dispatcher_tool(&self, caller: &Caller, dispatcher: &Dispatcher) -> Option<Tool> {
        const MOST_LISTED: usize = 60;
        let target = self.served_by(caller, dispatcher)?;
        let ready = target.ready().ok();
        let resources: Vec<_> =
            ready.iter().flat_map(|ready| ready.held(caller, &dispatcher.name).into_keys()).collect();
        let mut resource = json!({"type": "string"});
        if (1..=MOST_LISTED).contains(&resources.len()) {
            resource["enum"] = resources.into();
        }
        let purpose = dispatcher.description.clone().unwrap_or_else(|| format!("Part of the {} API.", target.name()));
        let description =
            format!("{} `action: help` lists actions; add `resource` for their arguments.", purpose.trim());
        let action = json!({"type": "string", "description": "help, list, retrieve, create, update, …"});
        let tool =
            Tool::new(&dispatcher.name, description, &["action"], json!({"action": action, "resource": resource}));
        Some(tool.with(groups()).with(view()).applying(caller, ready.as_deref().into_iter()))
    }

    fn direct(&self, caller: &Caller, ready: &Ready, name: &str, entry: Entry<'_>) -> Tool {
        let operation = entry.operation();
        let always_reads = entry.only_reads(entry.effect()) && !entry.varies();
        let outcome = if always_reads { "" } else { " Gives a plan." };
        let note = entry.note().map(|note| format!("; {note}")).unwrap_or_default();
        let description = format!("{} ({}{note}){outcome}", clip(&operation.summary, 300), operation.key);
        let mut schema = input_schema(ready.catalog.description(), operation, &ready.rules.supplied).into();
        self.masker.value(&mut schema, crate::call::SecretFields::Shown);
        let input_schema = if let Value::Object(schema) = schema { schema } else { Map::new() };
        let tool = Tool { input_schema, ..Tool::new(name, self.masker.text(description.trim()), &[], json!({})) };
        if always_reads { tool.with(view()) } else { tool.applying(caller, [ready].into_iter()) }
    }
}
