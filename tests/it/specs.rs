//! Real descriptions: each loads whole, and every operation can be described and called.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
};

use gatewright::{
    call::{Arguments, CheckRules, check, encode},
    catalog::describe::{describe, input_schema, signature_line},
    openapi::{Description, Documents, Operation},
};
use serde_json::Value;
use url::Url;

const BUDGET: usize = 24_000;

fn specs() -> PathBuf {
    std::env::var_os("GATEWRIGHT_SHARED").map_or_else(|| "../shared".into(), PathBuf::from).join("specs")
}

fn load(file: &Path) -> Description {
    let entry = Url::from_file_path(file.canonicalize().unwrap()).unwrap();
    let mut documents = Documents::new(entry, fs::read(file).unwrap()).unwrap();
    while let missing @ [_, ..] = &documents.missing()[..] {
        for url in missing {
            documents.insert(url.clone(), fs::read(url.to_file_path().unwrap()).map_err(|error| error.to_string()));
        }
    }
    Description::new(documents).unwrap()
}

/// An archive's note in the index names its entry document.
fn load_archive(archive: &Path, note: &str) -> Description {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(folder.path()).status().unwrap().success());
    load(&folder.path().join(note.split_once("entry ").unwrap().1.split(';').next().unwrap()))
}

fn refused_name(schema: &Value) -> Option<&String> {
    let is_refused = |name: &&String| {
        !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let properties = || schema["properties"].as_object().into_iter().flatten();
    let listed = ["anyOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let held = ["items", "additionalProperties"].into_iter().filter_map(|keyword| schema.get(keyword));
    let mut inner = properties().map(|(_, schema)| schema).chain(listed).chain(held);
    properties().map(|(name, _)| name).find(is_refused).or_else(|| inner.find_map(refused_name))
}

/// `compiled` holds the schemas already found valid, since large APIs repeat theirs.
fn examine(description: &Description, operation: &Operation, compiled: &mut HashSet<String>) -> Result<(), String> {
    let ensure = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
    ensure(signature_line(description, operation, &[]).len() < 1500, "the signature line is long")?;

    let schema = Value::from(input_schema(description, operation, &[]));
    let text = schema.to_string();
    ensure(text.len() < 5000 && schema["type"] == "object", "the input schema is not a small object")?;
    ensure(["anyOf", "oneOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none()), "a root has a choice")?;
    refused_name(&schema).map_or(Ok(()), |name| Err(format!("clients refuse the name {name}")))?;
    if compiled.insert(text) {
        jsonschema::draft202012::new(&schema).map_err(|error| format!("the input schema is invalid: {error}"))?;
    }

    let described = Value::from(describe(description, operation, &[], None, BUDGET).map_err(|why| why.to_string())?);
    let text = described.to_string();
    ensure(text.len() <= BUDGET && described["arguments"]["properties"].is_object(), "it does not fit")?;
    if let Some((pointer, _)) = text.split_once(r#""more":"/"#).and_then(|(_, rest)| rest.split_once('"')) {
        describe(description, operation, &[], Some(&format!("/{pointer}")), BUDGET).map_err(|why| why.to_string())?;
    }
    let example = described.get("example").ok_or("there is no example")?.to_string();
    let mut arguments: Arguments = serde_json::from_str(&example).unwrap();
    check(description, operation, &mut arguments, &CheckRules::default())
        .and_then(|()| encode(operation, description.signature(operation), &arguments).map(drop))
        .map_err(|why| format!("{example}: {why}"))
}

fn faults_of(row: &str) -> Vec<String> {
    let [name, _, operations, .., note] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("a short row: {row}") };
    let file = specs().join(name);
    let description = if name.ends_with(".tar.gz") { load_archive(&file, note) } else { load(&file) };
    assert_eq!(description.operations.len().to_string(), operations, "{name}");
    let mut compiled = HashSet::new();
    let fault = |operation: &Operation| {
        examine(&description, operation, &mut compiled).err().map(|fault| format!("{name}: {}: {fault}", operation.key))
    };
    description.operations.iter().filter_map(fault).collect()
}

#[test]
#[ignore = "needs the shared descriptions"]
fn every_operation_of_every_description_is_described_with_a_valid_schema_and_example() {
    let index = fs::read_to_string(specs().join("INDEX.tsv")).unwrap();
    assert!(index.lines().count() > 1);
    let rows = Mutex::new(index.lines().skip(1));
    let next = || rows.lock().unwrap().next();
    let faults: Vec<String> = std::thread::scope(|scope| {
        let workers =
            [(); 2].map(|()| scope.spawn(|| std::iter::from_fn(next).flat_map(faults_of).collect::<Vec<_>>()));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{} operations:\n{}", faults.len(), faults.join("\n"));
}
