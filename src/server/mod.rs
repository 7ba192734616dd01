//! Listeners, routes and shutdown.

mod admin;
mod connections;
mod endpoint;
mod guard;
mod identify;
mod load;
mod oauth;
mod routes;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::routes::Routes;
use crate::{
    auth::oauth::Site,
    gateway::{Gateway, Live, LoadError},
    lanes::Lanes,
    mcp,
    sources::Setup,
};

pub struct Options {
    pub listen: SocketAddr,
    pub admin_listen: Option<SocketAddr>,
    /// Further names that the `Host` header may hold.
    pub allowed_hosts: Vec<String>,
}

/// A loaded gateway with its ports open.
pub struct Server {
    live: Arc<Live>,
    listener: TcpListener,
    admin: Option<TcpListener>,
    address: SocketAddr,
    allowed_hosts: Vec<String>,
    shutdown: futures::future::BoxFuture<'static, ()>,
}

impl Server {
    pub async fn bind(setup: Setup, options: Options) -> anyhow::Result<Self> {
        let Options { listen, admin_listen, allowed_hosts } = options;
        let admits = move |gateway: &Gateway| {
            let spec = &gateway.manifest().spec;
            if gateway.takes_oauth() && Site::of(spec, Some(listen)).is_none() {
                if spec.auth.as_ref().is_some_and(|auth| auth.oauth.is_some() || auth.tokens.is_empty()) {
                    return Err(LoadError::at("publicUrl", format_args!("OAuth needs it to listen on {listen}")));
                }
                tracing::warn!("without spec.publicUrl, people can use the console but cannot connect a client");
            }
            let cure = format_args!(
                "it is required to listen on {listen}, which is not loopback; `gatewright token` makes a token"
            );
            let is_safe = gateway.manifest().spec.auth.is_some() || listen.ip().to_canonical().is_loopback();
            if is_safe { Ok(()) } else { Err(LoadError::at("auth", cure)) }
        };
        // Each call in progress takes two descriptors, and the usual soft limit is 1,024.
        if let Err(cause) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%cause, "cannot raise the limit of open files");
        }
        let live = Live::start(setup, Box::new(admits)).await?;
        let (listener, admin) = (listen_on(listen).await?, listen_on_any(admin_listen).await?);
        let address = listener.local_addr()?;
        live.gateway().listens_on(address);
        Ok(Self { live, listener, admin, address, allowed_hosts, shutdown: Box::pin(shutdown_signal()) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn gateway(&self) -> Arc<Gateway> {
        self.live.gateway()
    }

    /// Serves until a signal comes, and then lets the calls in progress finish.
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { live, listener, admin, address, allowed_hosts, shutdown } = self;
        let admin_address = admin.as_ref().map(TcpListener::local_addr).transpose()?.map(|at| at.to_string());
        let routes = Routes::new(&live, allowed_hosts);

        let _background = background(&live, admin);
        tracing::info!(%address, admin_address, version = env!("CARGO_PKG_VERSION"), "listening");
        let stop = CancellationToken::new();
        let signalled = async {
            shutdown.await;
            tracing::info!("stopping");
            stop.cancel();
            live.gateway().stop_runs().await;
        };
        // They outlive the connections: one of the store's own may have been opened on a lane.
        let mut lanes = Lanes::for_cores();
        tokio::join!(signalled, connections::serve(listener, routes, &mut lanes, stop.clone()));
        live.gateway().close().await;
        Ok(())
    }
}

/// Serves one client on stdin and stdout, until it hangs up or a signal comes.
pub async fn serve_stdio(setup: Setup, admin_listen: Option<SocketAddr>) -> anyhow::Result<()> {
    let live = Live::start(setup, Box::new(|_| Ok(()))).await?;
    let _background = background(&live, listen_on_any(admin_listen).await?);
    let serving = async {
        let outcome = mcp::serve_stdio(live.clone()).await;
        // A client that hangs up stops no run; a signal does.
        live.gateway().wait_for_runs().await;
        outcome
    };
    let outcome = tokio::select! {
        outcome = serving => outcome,
        () = shutdown_signal() => Ok(()),
    };
    live.gateway().close().await;
    outcome
}

/// Reloading and the admin listener, which run until the set is dropped.
fn background(live: &Arc<Live>, admin: Option<TcpListener>) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    tasks.spawn(live.clone().follow());
    if let Some(listener) = admin {
        let routes = admin::routes(live.clone());
        tasks.spawn(async { connections::serve(listener, routes, &mut Lanes::here(), CancellationToken::new()).await });
    }
    tasks
}

async fn listen_on(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

async fn listen_on_any(address: Option<SocketAddr>) -> anyhow::Result<Option<TcpListener>> {
    futures::future::OptionFuture::from(address.map(listen_on)).await.transpose()
}

/// Ends at Ctrl-C or SIGTERM. Both are caught from the moment of this call.
pub fn shutdown_signal() -> impl Future<Output = ()> + Send + 'static {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::interrupt()).and_then(|interrupt| Ok((interrupt, signal(SignalKind::terminate())?)))
    };
    async move {
        #[cfg(unix)]
        if let Ok((mut interrupt, mut terminate)) = signals {
            return tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
