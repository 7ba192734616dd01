//! Log lines on stderr.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logs {
    /// For a server: one JSON object a line, each call among them.
    Json,
    /// For a command: only warnings, as text.
    Plain,
}

pub(super) fn init(logs: Logs, verbose: bool) {
    let level = match logs {
        _ if verbose => LevelFilter::DEBUG,
        Logs::Json => LevelFilter::INFO,
        Logs::Plain => LevelFilter::WARN,
    };
    // Libraries stay silent at every level: they log messages and URLs whole.
    let registry = tracing_subscriber::registry().with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level));
    let lines = fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    // An error only says that logging has been started.
    let _ = match logs {
        Logs::Json => {
            registry.with(lines.json().flatten_event(true).with_current_span(false).with_span_list(false)).try_init()
        }
        Logs::Plain => registry.with(lines.with_ansi(false).without_time()).try_init(),
    };
}
