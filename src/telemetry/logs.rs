//! Log lines on stderr.

use std::{
    fmt::Debug,
    io::{self, BufWriter, Stderr, Write},
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use serde::Serialize;
use tracing::{
    Event, Subscriber,
    field::{Field, Visit},
    level_filters::LevelFilter,
};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    fmt,
    layer::{Context, SubscriberExt},
    util::SubscriberInitExt,
};

/// The name of events that are so frequent that they wait for [`flush_logs`], or for company.
pub const FREQUENT: &str = "frequent";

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
    let plain = fmt::layer().with_writer(io::stderr).with_target(false).with_ansi(false).without_time();
    // An error only says that logging has been started.
    let _ = match logs {
        Logs::Json => registry.with(JsonLines).try_init(),
        Logs::Plain => registry.with(plain.log_internal_errors(false)).try_init(),
    };
}

/// Writes the lines that are waiting. The runtime calls it whenever a thread runs out of work.
pub fn flush_logs() {
    // There is nowhere to report that stderr is closed.
    let _ = waiting().flush();
}

fn waiting() -> MutexGuard<'static, BufWriter<Stderr>> {
    static WAITING: LazyLock<Mutex<BufWriter<Stderr>>> = LazyLock::new(|| BufWriter::new(io::stderr()).into());
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// tracing-subscriber's own JSON passes each piece through `fmt`, and takes three times as long.
struct JsonLines;

impl<S: Subscriber> Layer<S> for JsonLines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line::starting(event.metadata().level().as_str());
        event.record(&mut line);
        let _ = waiting().write_all(&line.ended());
        if event.metadata().name() != FREQUENT {
            flush_logs();
        }
    }
}

struct Line(Vec<u8>);

impl Line {
    fn starting(level: &str) -> Self {
        let (mut line, now) = (Vec::with_capacity(256), humantime::format_rfc3339_micros(SystemTime::now()));
        let _ = write!(line, r#"{{"timestamp":"{now}","level":"{level}""#);
        Self(line)
    }

    /// A field's name is an identifier of the source, so it needs no escaping.
    fn add(&mut self, field: &Field, value: impl Serialize) {
        [",\"", field.name(), "\":"].iter().for_each(|piece| self.0.extend_from_slice(piece.as_bytes()));
        let _ = serde_json::to_writer(&mut self.0, &value);
    }

    fn ended(mut self) -> Vec<u8> {
        self.0.extend_from_slice(b"}\n");
        self.0
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field, format_args!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field, value);
    }
}
