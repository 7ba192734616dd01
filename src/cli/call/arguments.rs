//! Flags → the argument groups of a call.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::{
    cli::{exit::WrongUse, files},
    manifest::decode_text,
};

type Pair = (String, Value);

#[derive(clap::Args)]
pub struct ArgumentFlags {
    /// A path variable. Here and below, NAME:=JSON gives any JSON value, and a repeated NAME a list
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    path: Vec<Pair>,
    /// A query parameter
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    query: Vec<Pair>,
    /// A header
    #[arg(short = 'H', long, value_name = "NAME=VALUE", value_parser = pair)]
    header: Vec<Pair>,
    /// A cookie
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    cookie: Vec<Pair>,
    /// A field of a JSON or form body
    #[arg(short = 'F', long, value_name = "NAME=VALUE", value_parser = pair, group = "content")]
    field: Vec<Pair>,
    /// The whole body, as JSON; @- reads stdin
    #[arg(long, value_name = "JSON|@FILE", group = "content", allow_hyphen_values = true)]
    body: Option<String>,
    /// The whole body, as text
    #[arg(long, value_name = "TEXT|@FILE", group = "content", allow_hyphen_values = true)]
    text: Option<String>,
    /// The whole body, as a file's bytes
    #[arg(long, value_name = "FILE", group = "content")]
    binary: Option<PathBuf>,
    /// A field of a multipart body
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair, conflicts_with = "content")]
    multipart: Vec<Pair>,
    /// A file of a multipart body
    #[arg(long, value_name = "NAME=FILE[;type=TYPE]", value_parser = upload, conflicts_with = "content")]
    upload: Vec<Upload>,
    /// The body's media type, where the operation takes several
    #[arg(long, value_name = "TYPE")]
    content_type: Option<String>,
    /// The tool's own arguments, such as a result's `next`; they win over other flags
    #[arg(long, value_name = "JSON|@FILE")]
    args: Option<String>,
}

#[derive(Clone)]
struct Upload {
    field: String,
    file: PathBuf,
    media_type: Option<String>,
}

fn pair(text: &str) -> Result<Pair, String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, or as NAME:=JSON")?;
    let Some(name) = name.strip_suffix(':') else { return Ok((name.into(), value.into())) };
    Ok((name.into(), serde_json::from_str(value).map_err(|error| format!("what follows := is not JSON: {error}"))?))
}

fn upload(text: &str) -> Result<Upload, &'static str> {
    let (field, file) = text.split_once('=').ok_or("write it as NAME=FILE")?;
    let (file, media_type) = file.rsplit_once(";type=").map_or((file, None), |(file, kind)| (file, Some(kind.into())));
    Ok(Upload { field: field.into(), file: file.into(), media_type })
}

impl ArgumentFlags {
    /// Adds the groups that these flags give to a tool's other arguments.
    pub fn added_to(&self, mut arguments: Map<String, Value>) -> anyhow::Result<Map<String, Value>> {
        let mut parts = self.multipart.clone();
        for upload in &self.upload {
            parts.push((upload.field.clone(), upload.read()?));
        }
        let (path, query, header, cookie) = (&self.path, &self.query, &self.header, &self.cookie);
        let groups = [("path", path), ("query", query), ("header", header), ("cookie", cookie)];
        for (group, pairs) in groups.into_iter().chain([("body", &self.field), ("multipart", &parts)]) {
            if !pairs.is_empty() {
                arguments.insert(group.into(), object(pairs));
            }
        }
        arguments.extend(self.whole_body()?.map(|body| ("body".into(), body)));
        arguments.extend(self.content_type.as_deref().map(|kind| ("content_type".into(), kind.into())));

        let Some(args) = &self.args else { return Ok(arguments) };
        for (name, value) in parse::<Map<String, Value>>("--args", args)? {
            match (arguments.get_mut(&name), value) {
                (Some(Value::Object(group)), Value::Object(members)) => group.extend(members),
                (_, value) => _ = arguments.insert(name, value),
            }
        }
        Ok(arguments)
    }

    fn whole_body(&self) -> anyhow::Result<Option<Value>> {
        Ok(match (&self.body, &self.text, &self.binary) {
            (Some(json), ..) => Some(parse("--body", json)?),
            (_, Some(text), _) => Some(text_or_file(text)?.into()),
            (.., Some(file)) => Some(json!({"data_base64": base64_of(file)?})),
            _ => None,
        })
    }
}

impl Upload {
    fn read(&self) -> anyhow::Result<Value> {
        let filename = self.file.file_name().unwrap_or_default().to_string_lossy();
        let guess = || mime_guess::from_path(&self.file).first_or_octet_stream().to_string();
        let media_type = self.media_type.clone().unwrap_or_else(guess);
        Ok(json!({"filename": filename, "media_type": media_type, "data_base64": base64_of(&self.file)?}))
    }
}

fn object(pairs: &[Pair]) -> Value {
    let mut by_name = IndexMap::<&str, Vec<Value>>::new();
    for (name, value) in pairs {
        by_name.entry(name).or_default().push(value.clone());
    }
    let one_or_list = |values: Vec<Value>| <[Value; 1]>::try_from(values).map_or_else(Value::Array, |[only]| only);
    by_name.into_iter().map(|(name, values)| (name, one_or_list(values))).collect()
}

fn base64_of(file: &Path) -> anyhow::Result<String> {
    Ok(BASE64_STANDARD.encode(files::read(file)?))
}

fn text_or_file(given: &str) -> anyhow::Result<String> {
    let Some(path) = given.strip_prefix('@') else { return Ok(given.into()) };
    let content = files::read(path.as_ref())?;
    Ok(decode_text(&content).with_context(|| format!("{path} is not UTF-8 text; --binary sends bytes"))?.into_owned())
}

fn parse<T: serde::de::DeserializeOwned>(flag: &str, given: &str) -> anyhow::Result<T> {
    let parsed = serde_json::from_str(&text_or_file(given)?);
    Ok(parsed.map_err(|error| WrongUse(format!("{flag} is not the JSON that it should be: {error}")))?)
}
