//! Reads YAML or JSON into the manifest's types, with errors that give the line and the cure.

use serde::{Deserialize, de::DeserializeOwned};
use serde_saphyr::{Error, Options};

use super::{API_VERSION, KIND, Manifest, decode_text, nearest};

/// Why a file could not be read as what it should be.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

impl From<Error> for ParseError {
    fn from(error: Error) -> Self {
        let line = error.location().map(|at| format!("line {}: ", at.line())).unwrap_or_default();
        Self(match &error {
            Error::SerdeUnknownField { field, expected, .. } => match nearest(field, expected.iter().copied()) {
                Some(known) => format!("{line}unknown key `{field}`; did you mean `{known}`?"),
                None => format!("{line}unknown key `{field}`; the keys here are {}", expected.join(", ")),
            },
            _ => error.to_string(),
        })
    }
}

fn options() -> Options {
    // `no` and `on` are words: a tag or a name, far more often than a switch.
    serde_saphyr::options! { with_snippet: false, strict_booleans: true }
}

fn text(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, ParseError> {
    const LARGEST: usize = 32 << 20;
    if bytes.len() > LARGEST {
        return Err(ParseError(format!("the file is over the limit of {} MiB", LARGEST >> 20)));
    }
    decode_text(bytes).ok_or_else(|| ParseError("the file is not valid UTF-8; save it as UTF-8".into()))
}

/// Reads one YAML or JSON document.
pub fn from_yaml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ParseError> {
    Ok(serde_saphyr::from_str_with_options(&text(bytes)?, options())?)
}

impl Manifest {
    /// Reads the one `McpGateway` in a file. Other documents, as `kubectl` takes, are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        #[derive(Deserialize)]
        struct Header {
            kind: Option<String>,
        }

        let text = text(bytes)?;
        let documents = documents(&text);
        let mut gateways = Vec::new();
        for document in &documents {
            let header: Option<Header> = serde_saphyr::from_str_with_options(document, options())?;
            // With no kind at all, the full parse names what is missing or misspelt.
            if header.is_some_and(|header| header.kind.is_none_or(|kind| kind == KIND)) {
                gateways.push(document);
            }
        }
        let [document] = gateways[..] else {
            return Err(ParseError(format!("the file must hold one `kind: {KIND}`, but holds {}", gateways.len())));
        };
        let manifest: Self = serde_saphyr::from_str_with_options(document, options())?;
        if manifest.api_version != API_VERSION {
            return Err(ParseError(format!("apiVersion is `{}`, but must be {API_VERSION}", manifest.api_version)));
        }
        Ok(manifest)
    }
}

/// Splits at `---` lines as `kubectl` does. Each part keeps its line numbers.
fn documents(text: &str) -> Vec<String> {
    const MOST: usize = 1000;
    let mut documents = vec![String::new()];
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let starts_another = line.strip_prefix("---").is_some_and(|rest| rest.starts_with(char::is_whitespace));
        if starts_another && documents.len() < MOST {
            documents.push("\n".repeat(number));
        }
        documents.last_mut().expect("starts with one").push_str(line);
    }
    documents
}
