//! A sample API to try the gateway on: a small help desk, kept in memory.

mod desk;
mod history;
mod routes;
mod seed;
#[cfg(test)]
mod tests;

use std::{io, net::Ipv4Addr};

pub use history::make_history;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::manifest::{Document, Target};

/// The sample API's OpenAPI description.
pub const DESCRIPTION: &str = include_str!("openapi.yaml");

/// The sample API, served on a free loopback port until this is dropped.
pub struct SampleApi {
    url: Url,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

impl SampleApi {
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = Url::parse(&format!("http://{}", listener.local_addr()?)).map_err(io::Error::other)?;
        let serving = tokio::spawn(axum::serve(listener, routes::router(seed::desk())).into_future());
        Ok(Self { url, _serving: AbortOnDropHandle::new(serving) })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The target that puts it behind a gateway.
    pub fn target(&self) -> Target {
        Target {
            name: "helpdesk".into(),
            openapi: Document { inline: Some(DESCRIPTION.into()), ..Document::default() },
            base_url: Some(self.url.clone()),
            ..Target::default()
        }
    }
}
