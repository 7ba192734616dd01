//! Gathers a description's documents, from files or from a URL.

use std::path::Path;

use futures::{StreamExt, stream};
use http::{HeaderMap, HeaderValue, header};
use url::Url;

use super::{LoadError, Reader, Watched, read, read_by};
use crate::{
    call::{Code, Request},
    manifest::Origin,
    openapi::{Description, Documents, LARGEST_DOCUMENT, read_unindented},
    upstream::{Client, Destination, Sending, Signer, Upstream},
};

impl Reader<'_> {
    /// A description that is not at a URL, with the files that it was read from.
    pub fn description(&mut self, field: &str, origin: Origin<'_>) -> Result<(Description, Watched), LoadError> {
        let mut files = Watched::default();
        let loaded = match origin {
            Origin::Inline(_) => {
                self.bytes(origin, LARGEST_DOCUMENT).and_then(|bytes| stated(Description::parse(bytes)))
            }
            _ => self.path(origin).and_then(|path| from_files(&path, &mut files)),
        };
        self.watched.include(&files);
        Ok((loaded.map_err(|cause| LoadError::at(field, format_args!("{origin}: {cause}")))?, files))
    }
}

fn stated<T>(outcome: Result<T, impl ToString>) -> Result<T, String> {
    outcome.map_err(|cause| cause.to_string())
}

fn from_files(entry: &Path, files: &mut Watched) -> Result<Description, String> {
    let bytes = read_by(read_unindented, entry, LARGEST_DOCUMENT, files)?;
    let entry = stated(std::path::absolute(entry))?;
    // Parsed again, so that `..` in the path is resolved as it is in references.
    let url =
        Url::from_file_path(&entry).ok().and_then(|url| Url::parse(url.as_str()).ok()).ok_or("it is not a file")?;
    let mut documents = stated(Documents::new(url, bytes))?;
    let folder = entry.parent().and_then(|folder| folder.canonicalize().ok());
    loop {
        let missing = documents.missing();
        if missing.is_empty() {
            return stated(Description::new(documents));
        }
        for url in missing {
            let path = url.to_file_path().unwrap_or_default();
            // A symbolic link must not lead out of the folder either.
            let leaves =
                path.canonicalize().is_ok_and(|real| folder.as_ref().is_none_or(|folder| !real.starts_with(folder)));
            let bytes = if leaves {
                Err("it is outside the description's folder".into())
            } else {
                read(&path, LARGEST_DOCUMENT, files)
            };
            documents.insert(url, bytes);
        }
    }
}

/// Why a URL has given no description, in words that hold nothing of its reply.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub code: Code,
    /// Whether it answered, with something that is no description.
    pub is_invalid: bool,
    pub cause: String,
}

/// Fetches a description from its URL.
pub struct Fetcher {
    pub url: Url,
    pub client: Client,
    /// Tried in turn, since a description is often public where a wrong credential is refused.
    pub signers: Vec<Signer>,
}

impl Fetcher {
    pub async fn description(&self) -> Result<Description, Unavailable> {
        const AT_ONCE: usize = 8;
        let invalid = |cause: crate::openapi::LoadError| Unavailable {
            code: Code::ConfigurationError,
            is_invalid: true,
            cause: cause.to_string(),
        };
        let mut documents = Documents::new(self.url.clone(), self.get(&self.url).await?).map_err(invalid)?;
        loop {
            let missing = documents.missing();
            if missing.is_empty() {
                return Description::new(documents).map_err(invalid);
            }
            let mut fetched = stream::iter(missing).map(|url| async { (self.get(&url).await, url) }).buffered(AT_ONCE);
            while let Some((bytes, url)) = fetched.next().await {
                match bytes {
                    // An outage must not leave a description with holes in it for good.
                    Err(outage) if matches!(outage.code, Code::UpstreamUnavailable) => return Err(outage),
                    bytes => documents.insert(url, bytes.map_err(|missing| missing.cause)),
                }
            }
        }
    }

    async fn get(&self, url: &Url) -> Result<Vec<u8>, Unavailable> {
        let accept = HeaderValue::from_static("application/json, application/yaml;q=0.9, */*;q=0.5");
        let headers = HeaderMap::from_iter([(header::ACCEPT, accept)]);
        let upstream = Upstream::serving(self.client.clone(), url, headers);
        let request =
            Request { path: url.path().into(), query: url.query().unwrap_or_default().into(), ..Request::default() };
        let mut refusal = (Code::AuthenticationFailed, String::new());
        for signer in &self.signers {
            refusal = match upstream.send(&request, signer, Sending::Read(&|_, _| Destination::Undescribed)).await {
                Ok(reply) if reply.status.is_success() => return Ok(reply.body.into()),
                Ok(reply) => {
                    let code = match reply.status.as_u16() {
                        401 | 403 => Code::AuthenticationFailed,
                        429 | 500.. => Code::UpstreamUnavailable,
                        _ => Code::ConfigurationError,
                    };
                    (code, format!("it answered {}", reply.status))
                }
                Err(fault) => (fault.failure.code, fault.failure.message),
            };
            if matches!(refusal.0, Code::UpstreamUnavailable | Code::TlsVerificationFailed) {
                break;
            }
        }
        Err(Unavailable { code: refusal.0, is_invalid: false, cause: refusal.1 })
    }
}
