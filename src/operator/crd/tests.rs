use std::{collections::BTreeMap, fs, path::Path};

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::{crd, definition, schema_of};
use crate::manifest::{Secret, from_yaml};

#[test]
fn the_committed_crds_are_current() {
    for file in ["crds/mcpgateways.yaml", "charts/gatewright/files/crd.yaml", "deploy/operator/crd.yaml"] {
        let committed = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        assert!(committed.lines().eq(crd().unwrap().lines()), "{file} is out of date: run scripts/generate.sh");
    }
}

#[test]
fn the_yaml_says_what_the_definition_says() {
    assert_eq!(from_yaml::<Value>(crd().unwrap().as_bytes()).unwrap(), definition().unwrap());
}

fn visit(path: &str, schema: &Value, check: &mut impl FnMut(&str, &Value)) {
    check(path, schema);
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        visit(&format!("{path}.{name}"), field, check);
    }
    for inner in ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key)) {
        visit(&format!("{path}[]"), inner, check);
    }
}

#[test]
fn no_field_reaches_a_pods_files_or_chooses_its_code() {
    let definition = definition().unwrap();
    visit("", &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], &mut |path, _| {
        let name = path.rsplit('.').next().unwrap();
        let forbidden = ["env", "file", "sqlite", "image", "command", "serviceAccountName", "volumes", "hostPath"];
        assert!(!forbidden.contains(&name), "{path} must be marked x-local-only");
    });
}

#[test]
fn awkward_types_get_structural_schemas() {
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Awkward {
        documented: Option<Documented>,
        anything: Value,
        map: BTreeMap<String, Vec<Value>>,
        either: Either,
        tagged: Tagged,
        recursive: Option<Box<Awkward>>,
        secret: Option<Secret>,
    }
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    enum Documented {
        /// Few.
        Low,
        High,
    }
    #[derive(JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum Either {
        One(String),
        Many(Vec<String>),
    }
    #[derive(JsonSchema)]
    #[serde(tag = "by")]
    #[expect(dead_code)]
    enum Tagged {
        Name { name: String },
        Id { id: i64 },
    }

    let schema = schema_of::<Awkward>();
    visit("", &schema, &mut |path, schema| {
        let typed = schema["type"].is_string() || schema["x-kubernetes-preserve-unknown-fields"] == true;
        assert!(typed, "{path} has no type");
        for keyword in ["anyOf", "oneOf", "allOf", "$ref", "const", "default"] {
            assert!(schema.get(keyword).is_none(), "{path} has {keyword}");
        }
    });
    let field = |name: &str| &schema["properties"][name];
    assert_eq!(*field("documented"), json!({"description": "`Low`: Few.", "type": "string", "enum": ["High", "Low"]}));
    assert_eq!(*field("either"), json!({"x-kubernetes-preserve-unknown-fields": true}));
    assert_eq!(field("map")["additionalProperties"]["type"], "array");
    assert_eq!(field("tagged")["properties"]["by"]["enum"], json!(["Name", "Id"]));
    assert_eq!(field("tagged")["properties"]["id"]["type"], "integer");
    assert_eq!(field("secret")["required"], json!(["secretKeyRef"]));
}
