//! One request and its reply, within a deadline and a size.

use std::{io::Read, sync::Arc, time::Duration};

use bytes::Bytes;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http::{
    HeaderMap, HeaderValue, Method,
    header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, RANGE},
};
use reqwest::{RequestBuilder, Response, multipart};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::{Fault, Tls, pool::Pool, room::Room};
use crate::call::{Code, Failure, Part, Payload, Reply};

/// A pool of connections. It never retries or follows a redirect by itself.
#[derive(Clone)]
pub struct Client {
    pool: Arc<Pool>,
    timeout: Duration,
    largest_reply: usize,
    room: Arc<Room>,
}

pub(super) struct Outgoing<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub payload: &'a Payload,
    pub is_read: bool,
}

impl Client {
    /// The error names the field of `tls` that is wrong.
    pub fn new(tls: &Tls, timeout: Duration, largest_reply: usize) -> Result<Self, &'static str> {
        Ok(Self::over(Pool::new(tls, timeout, None)?, timeout, largest_reply))
    }

    /// Dials only what `resolver` gives.
    pub fn resolving(
        tls: &Tls,
        timeout: Duration,
        largest_reply: usize,
        resolver: impl reqwest::dns::Resolve + 'static,
    ) -> Result<Self, &'static str> {
        Ok(Self::over(Pool::new(tls, timeout, Some(Arc::new(resolver)))?, timeout, largest_reply))
    }

    fn over(pool: Pool, timeout: Duration, largest_reply: usize) -> Self {
        Self { pool: pool.into(), timeout, largest_reply, room: Arc::default() }
    }

    /// The same connections, with a time limit that is no longer than this.
    #[must_use]
    pub fn within(&self, longest: Duration) -> Self {
        Self { timeout: self.timeout.min(longest), ..self.clone() }
    }

    /// One request of the gateway's own, which is no operation of a target.
    pub async fn ask(&self, method: Method, url: Url, headers: HeaderMap, body: Bytes) -> Result<Reply, Fault> {
        let payload = if body.is_empty() { Payload::None } else { Payload::Bytes(body) };
        let outgoing = Outgoing { method, url, headers, payload: &payload, is_read: true };
        self.exchange(outgoing, Instant::now() + self.timeout).await
    }

    pub async fn get_json(&self, url: Url) -> Result<Reply, Fault> {
        let accept = (http::header::ACCEPT, http::HeaderValue::from_static("application/json"));
        self.ask(Method::GET, url, HeaderMap::from_iter([accept]), Bytes::new()).await
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(super) async fn exchange(&self, outgoing: Outgoing<'_>, deadline: Instant) -> Result<Reply, Fault> {
        let Outgoing { method, url, mut headers, payload, is_read } = outgoing;
        // Some servers answer 411 to a POST that does not say that it is empty.
        let states_length = matches!(method, Method::POST | Method::PUT | Method::PATCH);
        // A range, and the length that HEAD gives, would be those of the compressed bytes.
        let encoding = if method == Method::HEAD || headers.contains_key(RANGE) { "identity" } else { "gzip" };
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(encoding));
        let http = self.pool.to(&url);
        let mut request = reqwest::Request::new(method, url);
        *request.headers_mut() = headers;
        match payload {
            Payload::None if states_length => _ = request.headers_mut().insert(CONTENT_LENGTH, 0.into()),
            Payload::None => {}
            Payload::Bytes(bytes) => *request.body_mut() = Some(bytes.clone().into()),
            Payload::Multipart(parts) => {
                // reqwest calls every multipart body form-data.
                let (form, stated) = (form(parts)?, request.headers_mut().remove(CONTENT_TYPE));
                let own_type =
                    stated.as_ref().and_then(|name| name.to_str().ok()).filter(|name| name.starts_with("multipart/"));
                let own_type = own_type.and_then(|name| format!("{name}; boundary={}", form.boundary()).parse().ok());
                request = RequestBuilder::from_parts(http.clone(), request).multipart(form).build()?;
                if let Some(own_type) = own_type {
                    request.headers_mut().insert(CONTENT_TYPE, own_type);
                }
            }
        }
        let response = http.execute(request);
        let exchange = async { self.receive(response.await?, is_read, deadline).await };
        timeout_at(deadline, exchange).await.unwrap_or_else(|_| Err(Fault::timed_out(self.timeout)))
    }

    async fn receive(&self, mut response: Response, is_read: bool, deadline: Instant) -> Result<Reply, Fault> {
        let headers = std::mem::take(response.headers_mut());
        let mut reply = Reply { status: response.status(), headers, ..Reply::default() };
        if reply.is_event_stream() {
            (reply.body, reply.unfinished) = self.listen(response, is_read, deadline).await;
        } else {
            reply.body = self.whole(response).await?;
        }
        if let Some(encoding) = reply.headers.remove(CONTENT_ENCODING).filter(|_| !reply.body.is_empty()) {
            reply.body = self.decompressed(&reply, &encoding.as_bytes().to_ascii_lowercase())?;
        }
        Ok(reply)
    }

    fn decompressed(&self, reply: &Reply, encoding: &[u8]) -> Result<Bytes, Fault> {
        let broken = || Fault::sent(Failure::new(Code::UpstreamError, "the upstream's reply cannot be decompressed"));
        let decoder: Box<dyn Read + '_> = match encoding {
            b"gzip" | b"x-gzip" => Box::new(MultiGzDecoder::new(&reply.body[..])),
            b"deflate" => Box::new(ZlibDecoder::new(&reply.body[..])),
            b"br" | b"zstd" | b"compress" => return Err(broken()),
            // Some servers put their charset here.
            _ => return Ok(reply.body.clone()),
        };
        let mut plain = Vec::new();
        match decoder.take(self.largest_reply as u64 + 1).read_to_end(&mut plain) {
            Ok(length) if length > self.largest_reply => Err(self.too_large()),
            Err(_) if !reply.unfinished => Err(broken()),
            _ => Ok(plain.into()),
        }
    }

    fn too_large(&self) -> Fault {
        let message = format!("the upstream's reply is over the limit of {} bytes", self.largest_reply);
        let hint = "Ask for a smaller page or add filters. The limit is limits.replyBytes.";
        Fault::sent(Failure::new(Code::TooLarge, message).hint(hint))
    }

    async fn whole(&self, mut response: Response) -> Result<Bytes, Fault> {
        let promised = usize::try_from(response.content_length().unwrap_or(0)).unwrap_or(usize::MAX);
        if promised > self.largest_reply {
            return Err(self.too_large());
        }
        let (mut body, mut held) = (Vec::new(), self.room.hold());
        while let Some(chunk) = response.chunk().await? {
            if body.is_empty() && chunk.len() == promised {
                return Ok(chunk);
            }
            if body.len() + chunk.len() > self.largest_reply {
                return Err(self.too_large());
            }
            held.grow(chunk.len()).await;
            body.reserve(promised.saturating_sub(body.len()));
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }

    /// The start of an event stream, and whether there was more to come.
    async fn listen(&self, mut response: Response, is_read: bool, deadline: Instant) -> (Bytes, bool) {
        const LONGEST: Duration = Duration::from_secs(5);
        const SILENCE: Duration = Duration::from_secs(2);
        const LARGEST: usize = 1 << 20;
        // Hanging up on a write may stop it, so that is heard out for as long as there is time.
        let last_moment = deadline - self.timeout / 20;
        let end = if is_read { last_moment.min(Instant::now() + LONGEST) } else { last_moment };
        let mut heard = Vec::new();
        while heard.len() < LARGEST.min(self.largest_reply) {
            let until = if is_read { end.min(Instant::now() + SILENCE) } else { end };
            match timeout_at(until, response.chunk()).await {
                Ok(Ok(Some(chunk))) => heard.extend_from_slice(&chunk),
                Ok(Ok(None)) => return (heard.into(), false),
                Ok(Err(_)) | Err(_) => break,
            }
        }
        (heard.into(), true)
    }
}

fn form(parts: &[Part]) -> Result<multipart::Form, reqwest::Error> {
    // Servers read names as they are, and `encode` has refused those that could break the header.
    parts.iter().try_fold(multipart::Form::new().percent_encode_noop(), |form, part| {
        let mut sent = multipart::Part::stream_with_length(part.data.clone(), part.data.len() as u64);
        if let Some(filename) = &part.filename {
            sent = sent.file_name(filename.clone());
        }
        if let Some(media_type) = &part.media_type {
            sent = sent.mime_str(media_type)?;
        }
        Ok(form.part(part.name.clone(), sent))
    })
}
