//! A `tools/call` over HTTP that needs nothing of rmcp's service but its types.
//!
//! For each request that service builds a transport, channels and two tasks, which cost more than
//! the call itself. Whatever is not recognised here, every malformed request included, goes there.

use std::{borrow::Cow, pin::pin};

use http::{HeaderMap, Method, header, request::Parts};
use rmcp::model::{
    JsonRpcVersion2_0, ProtocolVersion, RequestId, RequestMetaObject, ServerJsonRpcMessage, ServerResult,
};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

use crate::{auth::Caller, gateway::Gateway};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    method: &'a str,
    #[serde(borrow, deserialize_with = "object")]
    params: Params<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(default, rename = "_meta")]
    meta: RequestMetaObject,
}

/// Serde would also take a list for a struct.
fn object<'de: 'a, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Params<'a>, D::Error> {
    struct Object;
    impl<'de> Visitor<'de> for Object {
        type Value = Params<'de>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
            Params::deserialize(MapAccessDeserializer::new(members))
        }
    }
    deserializer.deserialize_map(Object)
}

pub struct PlainCall<'a> {
    id: RequestId,
    params: Params<'a>,
    headers: &'a HeaderMap,
    has_result_type: bool,
}

/// A header's value, `Some(None)` where it is absent, and `None` where it is repeated or not text.
fn sole<'a>(headers: &'a HeaderMap, name: &str) -> Option<Option<&'a str>> {
    let mut values = headers.iter().filter(|(given, _)| given.as_str() == name).map(|(_, value)| value);
    match (values.next(), values.next()) {
        (None, _) => Some(None),
        (Some(value), None) => value.to_str().ok().map(Some),
        _ => None,
    }
}

impl<'a> PlainCall<'a> {
    pub fn recognise(gateway: &Gateway, request: &'a Parts, body: &'a [u8]) -> Option<Self> {
        let headers = &request.headers;
        let is_plain_post = request.method == Method::POST
            && headers.get(header::CONTENT_TYPE)? == "application/json"
            && headers.get(header::ACCEPT)? == "application/json, text/event-stream"
            && body.starts_with(b"{")
            && !headers.keys().any(|name| matches!(name.as_str(), "mcp-session-id" | "last-event-id"));
        let Message { id, method, params, .. } =
            is_plain_post.then(|| serde_json::from_str(str::from_utf8(body).ok()?).ok())??;
        // A write may report its progress, which takes a stream.
        let may_write = super::may_write(&params.name, &params.arguments);
        if method != "tools/call" || may_write || !gateway.has_tool(&params.name) {
            return None;
        }
        let newest = ProtocolVersion::V_2026_07_28;
        let is_older = |stated: &str| {
            stated < newest.as_str() && ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == stated)
        };
        let has_result_type = match (sole(headers, "mcp-protocol-version")?, params.meta.protocol_version()) {
            (stated, None) if stated.is_none_or(is_older) => false,
            (Some(stated), Some(own)) if own == newest && stated == newest.as_str() => {
                let mirrors =
                    sole(headers, "mcp-method")? == Some(method) && sole(headers, "mcp-name")? == Some(&params.name);
                (mirrors && params.meta.missing_required_keys(&newest).is_empty()).then_some(true)?
            }
            _ => return None,
        };
        Some(Self { id, params, headers, has_result_type })
    }

    /// The JSON-RPC response.
    pub async fn answer(self, gateway: &Gateway, caller: &Caller) -> Vec<u8> {
        let Params { name, arguments, meta } = self.params;
        let parent = super::parent(&meta, Some(self.headers));
        let mut called = parent.continued(pin!(super::call(gateway, caller, &name, arguments))).await;
        called.meta = super::signature(&meta);
        let mut result = ServerResult::CallToolResult(called);
        if self.has_result_type {
            result.fill_missing_result_type();
        } else {
            result.strip_result_type_for_legacy_peer();
        }
        super::serialized(ServerJsonRpcMessage::response(result, self.id))
    }
}
