//! OpenTelemetry spans. A caller's `traceparent` is passed on even where nothing is exported.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures::future::Either;
use http::{HeaderMap, HeaderName, HeaderValue};
use opentelemetry::{
    Context, KeyValue, global,
    propagation::TextMapPropagator,
    trace::{FutureExt, SpanKind, Status, TraceContextExt, Tracer},
};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};

use super::ExportError;

const NAME: &str = env!("CARGO_CRATE_NAME");
static EXPORTING: AtomicBool = AtomicBool::new(false);

pub(super) struct Exporter(SdkTracerProvider);

impl Exporter {
    pub(super) fn from_environment() -> Result<Option<Self>, ExportError> {
        let is_set = |name| std::env::var(name).is_ok_and(|value| !value.is_empty());
        if !is_set("OTEL_EXPORTER_OTLP_ENDPOINT") && !is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            return Ok(None);
        }
        if std::env::var("OTEL_EXPORTER_OTLP_PROTOCOL").is_ok_and(|protocol| protocol == "grpc") {
            return Err(ExportError("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, usually on port 4318".into()));
        }
        let failed = |cause: &dyn std::fmt::Display| ExportError(cause.to_string());
        // A blocking client cannot be made on a thread of the runtime.
        let client = std::thread::spawn(|| {
            let builder = reqwest::blocking::Client::builder().timeout(Duration::from_secs(10));
            builder.tls_certs_only(crate::trust::authorities()).build()
        });
        let client = client.join().map_err(|_| failed(&"no HTTP client"))?.map_err(|cause| failed(&cause))?;
        let exporter = SpanExporter::builder().with_http().with_http_client(client).build();
        let mut resource =
            Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        if !is_set("OTEL_SERVICE_NAME") {
            resource = resource.with_service_name(NAME);
        }
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(exporter.map_err(|cause| failed(&cause))?)
            .with_resource(resource.build())
            .build();
        global::set_tracer_provider(provider.clone());
        EXPORTING.store(true, Ordering::Relaxed);
        Ok(Some(Self(provider)))
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if let Err(cause) = self.0.shutdown_with_timeout(Duration::from_secs(3)) {
            tracing::warn!(%cause, "the last traces were not exported");
        }
    }
}

/// The W3C trace context that a caller sent.
#[derive(Clone, Debug, Default)]
pub struct Parent(Option<Context>);

impl Parent {
    pub fn read<'a>(field: impl Fn(&HeaderName) -> Option<&'a str>) -> Self {
        static FIELDS: [HeaderName; 2] =
            [HeaderName::from_static("traceparent"), HeaderName::from_static("tracestate")];
        Self(field(&FIELDS[0]).map(|_| {
            let given = FIELDS.iter().filter_map(|name| Some((name.to_string(), field(name)?.to_owned())));
            TraceContextPropagator::new().extract(&given.collect::<HashMap<_, _>>())
        }))
    }

    /// Runs `work` as part of the caller's trace.
    pub fn continued<F: Future + Unpin>(self, work: F) -> impl Future<Output = F::Output> + use<F> {
        within(self.0, work)
    }
}

/// `work` is pinned by the caller, or each call would copy futures of many kilobytes.
fn within<F: Future + Unpin>(context: Option<Context>, work: F) -> impl Future<Output = F::Output> {
    match context {
        Some(context) => Either::Left(work.with_context(context)),
        None => Either::Right(work),
    }
}

/// A span in progress, or nothing where traces are not exported. It ends when it is dropped.
pub struct Span(Option<Context>);

impl Span {
    pub fn serving(name: impl FnOnce() -> String) -> Self {
        Self::start(SpanKind::Server, name)
    }

    pub fn calling(name: impl FnOnce() -> String) -> Self {
        Self::start(SpanKind::Client, name)
    }

    fn start(kind: SpanKind, name: impl FnOnce() -> String) -> Self {
        Self(EXPORTING.load(Ordering::Relaxed).then(|| {
            let tracer = global::tracer(NAME);
            Context::current_with_span(tracer.span_builder(name()).with_kind(kind).start(&tracer))
        }))
    }

    /// Runs `work` within this span.
    pub fn around<F: Future + Unpin>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        within(self.0.clone(), work)
    }

    pub fn note(&self, key: &'static str, value: &str) {
        if let Some(context) = &self.0 {
            context.span().set_attribute(KeyValue::new(key, value.to_owned()));
        }
    }

    pub fn note_status(&self, status: http::StatusCode) {
        if let Some(context) = &self.0 {
            context.span().set_attribute(KeyValue::new("http.response.status_code", i64::from(status.as_u16())));
        }
    }

    pub fn fail(&self, code: &str) {
        self.note("error.type", code);
        if let Some(context) = &self.0 {
            context.span().set_status(Status::error(code.to_owned()));
        }
    }
}

/// Adds the current trace's headers to a request that is about to leave.
pub fn pass_on(headers: &mut HeaderMap) {
    if !Context::map_current(Context::has_active_span) {
        return;
    }
    let mut fields = HashMap::<String, String>::new();
    TraceContextPropagator::new().inject(&mut fields);
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            headers.insert(name, value);
        }
    }
}
