//! Accepts connections, and drains them at the end.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::{ConnectInfo, Request},
    response::Response,
};
use futures::FutureExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::{GracefulShutdown, Watcher},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Handle,
};
use tokio_util::sync::CancellationToken;

use crate::lanes::{Lanes, free_to_leave};

/// Longer than proxies keep an idle connection, so that it is always they who close it.
const IDLE: Duration = Duration::from_secs(130);
/// Within the half minute that Kubernetes gives a pod.
const DRAIN: Duration = Duration::from_secs(25);

/// What answers the requests of a listener.
pub(super) trait Answer: Send + Sync + 'static {
    fn answer(self: Arc<Self>, request: Request, peer: SocketAddr) -> impl Future<Output = Response> + Send;
}

impl Answer for Router {
    async fn answer(self: Arc<Self>, mut request: Request, peer: SocketAddr) -> Response {
        request.extensions_mut().insert(ConnectInfo(peer));
        let Ok(response) = TowerToHyperService::new((*self).clone()).call(request).await;
        response
    }
}

pub(super) async fn serve(listener: TcpListener, routes: impl Answer, lanes: &mut Lanes, stop: CancellationToken) {
    let (connections, routes) = (GracefulShutdown::new(), Arc::new(routes));
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let handed_on = accepted.and_then(|(stream, peer)| {
            lanes.serve(
                converse(stream.into_std()?, peer, routes.clone(), Handle::current(), connections.watcher()).map(drop),
            )
        });
        if let Err(cause) = handed_on {
            // Most likely the process is out of descriptors, and trying again at once would spin.
            tracing::warn!(%cause, "cannot accept a connection");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    drop(listener);
    if tokio::time::timeout(DRAIN, connections.shutdown()).await.is_err() {
        tracing::warn!("calls were still in progress at the end");
    }
}

async fn converse(
    stream: std::net::TcpStream,
    peer: SocketAddr,
    routes: Arc<impl Answer>,
    shared: Handle,
    shutdown: Watcher,
) -> io::Result<()> {
    let _ = stream.set_nodelay(true);
    let stream = TokioIo::new(TcpStream::from_std(stream)?);
    let service = service_fn(|request: http::Request<hyper::body::Incoming>| {
        free_to_leave(Box::pin(routes.clone().answer(request.map(Body::new), peer)), &shared).map(Ok::<_, Infallible>)
    });
    let mut http = http1::Builder::new();
    let connection = http.timer(TokioTimer::new()).header_read_timeout(IDLE).serve_connection(stream, service);
    shutdown.watch(connection).await.map_err(io::Error::other)
}
