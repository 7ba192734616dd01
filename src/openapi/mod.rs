//! A description's documents, of any version, as one model of operations and schemas.
//!
//! Loading keeps each document as JSON text and reads only the list of operations. Parameters,
//! bodies and schemas are parsed when first asked for, and then kept.

mod bodies;
mod bundle;
mod constraint;
mod decimal;
mod definitions;
mod description;
mod document;
mod documents;
mod encodings;
mod flat;
mod identifiers;
mod indentation;
mod model;
mod normalise;
mod operations;
mod overlay;
mod parameters;
mod pattern;
mod portable;
mod prose;
mod reserved;
mod scanner;
mod security;
mod signature;
#[cfg(test)]
mod tests;
mod upload;
mod wording;
mod yaml;

pub use bodies::essence;
pub use bundle::Bundle;
pub use constraint::{Types, Violation, allowed_values, one_or_many, same_value};
pub use decimal::Decimal;
pub use description::Description;
pub use document::{LARGEST_DOCUMENT, LoadError};
pub use documents::Documents;
pub use flat::{Field, Flat, Keywords, Reach};
pub use indentation::read_unindented;
pub use model::*;
pub use overlay::{Overlaid, Overlay, OverlayError};
pub use parameters::variables;
pub use portable::{portable_name, real_name};
pub use prose::{clip, harmless, json_size, one_line};
pub use reserved::{is_among, overrides_method};
pub use scanner::Scanner;
pub use upload::{file_bytes, holds_file, is_file};
pub use wording::Wording;
pub use yaml::to_json as yaml_to_json;
