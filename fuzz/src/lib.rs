//! The targets' bodies, which `cargo test` also runs on seeded mutations.

#[path = "../../tests/it/fuzz/targets.rs"]
pub mod targets;
