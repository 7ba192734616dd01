//! Gatewright serves any OpenAPI description as a compact, safe MCP server.
//!
//! The modules are rooms. Each imports only from those listed before it in
//! `docs/architecture.md`, and the rooms up to `plan` do no I/O.

pub mod auth;
pub mod call;
pub mod catalog;
pub mod cli;
pub mod console;
pub mod demo;
pub mod gateway;
pub mod lanes;
pub mod manifest;
pub mod mcp;
pub mod openapi;
pub mod operator;
pub mod plan;
pub mod server;
pub mod sources;
pub mod store;
pub mod telemetry;
pub mod trust;
pub mod upstream;
