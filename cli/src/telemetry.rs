//! Sending traces to an OpenTelemetry collector. The SDK reads the other `OTEL_…` variables itself.

use anyhow::{Context, ensure};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use temporalio_sdk::opentelemetry::WorkflowIdGenerator;

use crate::WrongCall;

const PROTOCOL: &str = "http/protobuf";

/// Only a service sends any, and only to an address that it was given. Call it before any thread is started.
pub fn start(is_service: bool) -> anyhow::Result<Option<SdkTracerProvider>> {
    let for_traces = |name| {
        variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
            .or(variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is = |name, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    if !is_service
        || for_traces("ENDPOINT").is_none()
        || is("OTEL_SDK_DISABLED", "true")
        || is("OTEL_TRACES_EXPORTER", "none")
    {
        return Ok(None);
    }
    ensure!(
        for_traces("PROTOCOL").is_none_or(|protocol| protocol == PROTOCOL),
        WrongCall(format!("traces are sent only as {PROTOCOL}; set OTEL_EXPORTER_OTLP_PROTOCOL to that"))
    );
    let is_plain = for_traces("COMPRESSION").is_some_and(|compression| compression == "none");
    for name in ["OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", "OTEL_EXPORTER_OTLP_COMPRESSION"] {
        if is_plain || variable(name).is_none() {
            // SAFETY: no other thread runs yet. The SDK refuses `none` and an empty value, which the standard allows.
            unsafe { std::env::remove_var(name) };
        }
    }
    let exporter =
        SpanExporter::builder().with_http().build().context("the OTEL_EXPORTER_OTLP_… settings")?;
    let is_named = variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
    let resource =
        if is_named { Resource::builder() } else { Resource::builder().with_service_name("mekiki") };
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(exporter)
        .with_id_generator(WorkflowIdGenerator::default())
        .with_resource(resource.build())
        .build();
    opentelemetry::global::set_tracer_provider(provider.clone());
    Ok(Some(provider))
}

/// Sends the spans that still wait.
pub fn finish(provider: Option<SdkTracerProvider>) {
    if let Some(Err(error)) = provider.map(|provider| provider.shutdown()) {
        tracing::warn!("the last spans were not sent: {error}");
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
