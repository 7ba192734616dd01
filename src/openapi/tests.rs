mod files;
mod limits;
mod overlays;
mod reading;

use serde_json::{Value, json};

use super::{Description, Signature};

fn load(text: &str) -> Description {
    Description::parse(text.into()).unwrap()
}

fn keys(description: &Description) -> Vec<&str> {
    description.operations.iter().map(|operation| &*operation.key).collect()
}

fn first_signature(description: &Description) -> &Signature {
    description.signature(&description.operations[0])
}

/// A description whose one operation takes this body.
fn taking(schema: &Value, schemas: &Value) -> Description {
    let operation = json!({"requestBody": {"content": {"application/json": {"schema": schema}}}});
    load(
        &json!({"openapi": "3.0.3", "paths": {"/a": {"post": operation}}, "components": {"schemas": schemas}})
            .to_string(),
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
