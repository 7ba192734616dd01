//! The way to an upstream: credentials, retries, redirects, TLS and broken connections.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpListener,
};

use crate::support::{Gateway, Mock, description, json_reply, reply, target};

fn api() -> Value {
    description(json!({"/go/{to}": {"get": {}, "post": {}}, "/here": {"get": {}}, "/admin/users": {"get": {}}}))
}

fn to(place: &str) -> Value {
    json!({"path": {"to": place}})
}

fn applied(place: &str) -> Value {
    json!({"path": {"to": place}, "apply": true})
}

#[tokio::test]
async fn a_credential_is_sent_as_the_manifest_says() {
    let mock = Mock::start(|_| json_reply(200, json!({}))).await;
    let ways = [
        json!({"header": "X-Key", "prefix": "key "}),
        json!({"query": "key"}),
        json!({"cookie": "session"}),
        json!({"username": "ada"}),
    ];
    let targets = ways.into_iter().enumerate().map(|(number, mut way)| {
        way["file"] = "key".into();
        target(&mock, &api(), json!({"name": format!("t{number}"), "credential": way, "undeclaredArguments": "allow"}))
    });
    let gateway = Gateway::with_files(json!({"targets": targets.collect::<Value>()}), &[("key", "open&sesame")]).await;
    for name in ["t0", "t1", "t2", "t3"] {
        gateway.call("GET /here", json!({"target": name})).await.ok();
    }
    let sent = mock.take();
    assert_eq!(sent[0].header("x-key"), Some("key open&sesame"));
    assert_eq!(sent[1].query, "key=open%26sesame");
    assert_eq!(sent[2].header("cookie"), Some("session=open&sesame"));
    assert_eq!(sent[3].header("authorization"), Some("Basic YWRhOm9wZW4mc2VzYW1l"));

    gateway.call("GET /here", json!({"target": "t1", "query": {"key": "mine"}})).await.error("invalid_arguments");
    gateway.call("GET /here", json!({"target": "t0", "header": {"Host": "x"}})).await.error("invalid_arguments");
    gateway.call("GET /here", json!({})).await.error("invalid_arguments");
    assert!(mock.take().is_empty());
}

#[tokio::test]
async fn an_operations_own_server_gives_its_base_path_and_never_its_host() {
    let mock = Mock::start(|_| json_reply(200, json!({}))).await;
    let api = description(json!({"/here": {"get": {"servers": [{"url": "https://other.test/v2"}]}}}));
    let gateway = Gateway::start(json!({"targets": [target(&mock, &api, json!({}))]})).await;
    gateway.call("GET /here", json!({})).await.ok();
    assert_eq!(mock.received()[0].path, "/v2/here");
}

#[tokio::test]
async fn client_credentials_are_exchanged_once_and_again_when_refused() {
    let issued = AtomicUsize::new(0);
    let mock = Mock::start(move |request| match (&*request.path, request.header("authorization")) {
        ("/token", _) => json_reply(
            200,
            json!({"access_token": format!("minted-{}", issued.fetch_add(1, SeqCst)), "expires_in": 3600}),
        ),
        ("/go/on", Some("Bearer minted-0")) => json_reply(401, json!({})),
        (_, sent) => json_reply(200, json!({"seen": sent})),
    })
    .await;
    let mut api = api();
    api["components"] = json!({"securitySchemes": {"oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}}});
    let spec = json!({"targets": [target(&mock, &api, json!({"credential": {"file": "key"}}))]});
    let gateway = Gateway::with_files(spec, &[("key", "robot:sesame")]).await;
    for place in ["a", "b", "on"] {
        assert_eq!(gateway.call("GET /go/{to}", to(place)).await.ok()["body"]["seen"], "Bearer [masked]");
    }
    let paths: Vec<_> = mock.received().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/token", "/go/a", "/go/b", "/go/on", "/token", "/go/on"]);
}

#[tokio::test]
async fn reads_are_retried_and_writes_are_not() {
    let flaky = AtomicUsize::new(0);
    let mock = Mock::start(move |request| match &*request.path {
        "/go/flaky" if flaky.fetch_add(1, SeqCst) >= 2 => json_reply(200, json!({})),
        "/go/busy" => reply(429, &[("retry-after", "3600")], ""),
        _ => reply(503, &[], ""),
    })
    .await;
    let gateway =
        Gateway::start(json!({"targets": [target(&mock, &api(), json!({}))], "writes": {"mode": "immediate"}})).await;
    gateway.call("GET /go/{to}", to("flaky")).await.ok();
    assert_eq!(mock.take().len(), 3);
    gateway.call("GET /go/{to}", to("down")).await.error("upstream_unavailable");
    assert_eq!(mock.take().len(), 3);
    assert_eq!(gateway.call("GET /go/{to}", to("busy")).await.error("rate_limited")["retry_after_seconds"], 3600);
    assert_eq!(mock.take().len(), 1);
    assert!(gateway.call("POST /go/{to}", applied("down")).await.is_error);
    assert_eq!(mock.take().iter().filter(|request| request.method == "POST").count(), 1);
}

#[tokio::test]
async fn redirects_are_followed_only_for_reads_within_the_origin_and_the_policy() {
    let other = Mock::start(|_| json_reply(200, json!({}))).await;
    let elsewhere = format!("{}/here", other.url);
    let mock = Mock::start(move |request| {
        let location = match &*request.path {
            "/go/moved" => "/here",
            "/go/away" => &elsewhere,
            "/go/admin" => "/admin/users",
            "/go/login" => "/accounts/login/?next=/go",
            "/go/portal" => "/welcome",
            "/go/round" => "/go/round",
            "/welcome" => return reply(200, &[("content-type", "text/html")], r#"<input type="password">"#),
            _ => return json_reply(200, json!({"arrived": true})),
        };
        reply(307, &[("location", location)], "")
    })
    .await;
    let target = target(&mock, &api(), json!({"exclude": ["* /admin/**"]}));
    let gateway = Gateway::start(json!({"targets": [target], "writes": {"mode": "immediate"}})).await;
    assert_eq!(gateway.call("GET /go/{to}", to("moved")).await.ok()["body"]["arrived"], true);
    let refused = [
        ("away", "upstream_error"),
        ("admin", "forbidden"),
        ("login", "authentication_failed"),
        ("portal", "authentication_failed"),
        ("round", "upstream_error"),
    ];
    for (place, code) in refused {
        gateway.call("GET /go/{to}", to(place)).await.error(code);
    }
    assert!(gateway.call("POST /go/{to}", applied("moved")).await.is_error);
    let strays = |request: &crate::support::Received| {
        request.path == "/admin/users" || (request.method == "POST" && request.path == "/here")
    };
    assert!(other.received().is_empty() && !mock.received().iter().any(strays));
}

/// Answers as the last segment of the path says, in ways that no HTTP library would.
async fn misbehave(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut request = [0; 2048];
    let length = stream.read(&mut request).await?;
    let request = String::from_utf8_lossy(&request[..length]);
    let place = request.split(' ').nth(1).unwrap_or_default().trim_start_matches("/go/");
    let head = |more: &str| format!("HTTP/1.1 200 OK\r\nconnection: close\r\n{more}\r\n\r\n");
    let (start, endless) = match place {
        "hang_up" => (String::new(), None),
        "babble" => ("SSH-2.0-server\r\n".into(), None),
        "short" => (head("content-length: 100") + "{", None),
        "not_gzip" => (head("content-encoding: gzip\r\ncontent-length: 20") + &"x".repeat(20), None),
        "flood" => (head("content-type: text/plain"), Some(("x".repeat(65536), 0))),
        "trickle" => (head("content-type: text/plain"), Some(("x".into(), 100))),
        "events" => (head("content-type: text/event-stream"), Some(("data: 1\n\n".into(), 100))),
        _ => (head("content-length: 0"), None),
    };
    stream.write_all(start.as_bytes()).await?;
    if let Some((piece, pause)) = endless {
        loop {
            stream.write_all(piece.as_bytes()).await?;
            tokio::time::sleep(std::time::Duration::from_millis(pause)).await;
        }
    }
    stream.shutdown().await
}

async fn raw_server(tls: Option<ServerConfig>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, tls) =
        (listener.local_addr().unwrap().port(), tls.map(|tls| tokio_rustls::TlsAcceptor::from(Arc::new(tls))));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let tls = tls.clone();
            tokio::spawn(async move {
                match tls {
                    Some(tls) => misbehave(tls.accept(stream).await?).await,
                    None => misbehave(stream).await,
                }
            });
        }
    });
    port
}

fn at(name: &str, base_url: String, more: Value) -> Value {
    let mut target = json!({"name": name, "baseUrl": base_url, "openapi": {"inline": api()}});
    target.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    target
}

#[tokio::test]
async fn each_broken_connection_gets_its_own_error() {
    let url = format!("http://127.0.0.1:{}", raw_server(None).await);
    // Bound and never listening, so that no other test can be given its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let targets = [
        at("raw", url.clone(), json!({})),
        at("hasty", url, json!({"timeout": "1s"})),
        at("closed", format!("http://{}", closed.local_addr().unwrap()), json!({})),
    ];
    let gateway = Gateway::start(json!({"targets": targets, "limits": {"replyBytes": 500_000}})).await;
    let get =
        async |target, place| gateway.call("GET /go/{to}", json!({"target": target, "path": {"to": place}})).await;
    for place in ["hang_up", "babble", "short"] {
        get("raw", place).await.error("upstream_unavailable");
    }
    get("raw", "not_gzip").await.error("upstream_error");
    get("raw", "flood").await.error("too_large");
    get("hasty", "trickle").await.error("upstream_unavailable");
    assert_eq!(
        get("closed", "x").await.error("upstream_unavailable")["message"],
        "the upstream refused the connection"
    );
    let transcript = get("raw", "events").await.ok();
    assert!(transcript["body"][0]["data"] == 1 && transcript["more"].is_string(), "{transcript}");
    get("raw", "well").await.ok();
}

#[tokio::test]
async fn tls_takes_a_private_authority_and_a_client_certificate() {
    gatewright::trust::choose_cryptography();
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let mut subject = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    subject.distinguished_name.push(rcgen::DnType::CommonName, "upstream");
    let certificate = subject.signed_by(&key, &authority).unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    let config = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap(),
        )
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    let url = format!("https://127.0.0.1:{}", raw_server(Some(config.unwrap())).await);

    let mutual = json!({"ca": {"file": "ca"}, "clientCertificate": {"file": "crt"}, "clientKey": {"file": "key"}});
    let targets = [
        at("mutual", url.clone(), json!({"tls": mutual})),
        at("public", url.clone(), json!({})),
        at("nameless", url, json!({"tls": {"ca": {"file": "ca"}}})),
    ];
    let files =
        [("ca", &*authority.pem().replace('\n', "\r\n")), ("crt", &certificate.pem()), ("key", &key.serialize_pem())];
    let gateway = Gateway::with_files(json!({"targets": targets}), &files).await;
    gateway.call("GET /here", json!({"target": "mutual"})).await.ok();
    gateway.call("GET /here", json!({"target": "public"})).await.error("tls_verification_failed");
    assert!(gateway.call("GET /here", json!({"target": "nameless"})).await.is_error);
}
