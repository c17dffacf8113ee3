//! Traces as a collector gets them over OTLP, and the logs beside them.

use std::future::IntoFuture;
use std::io::Read;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use reqwest::Method;
use serde_json::{Value, json};
use temporalio_client::UntypedWorkflow;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;

use crate::harness::media::sample;
use crate::harness::{Answer, Deployment, eventually};

const TRACE_ID: &str = "abababababababababababababababab";
const CALLERS_SPAN: [u8; 8] = [0xcd; 8];
const PRIVATE: &str = "Hanako";

/// Its address, and the spans that it has been sent.
async fn collector() -> (String, Arc<Mutex<Vec<Span>>>) {
    let spans = Arc::new(Mutex::new(Vec::new()));
    let kept = spans.clone();
    let receive = async move |body: Bytes| {
        let mut unpacked = Vec::new();
        flate2::read::GzDecoder::new(&body[..]).read_to_end(&mut unpacked).unwrap();
        let resources = ExportTraceServiceRequest::decode(&unpacked[..]).unwrap().resource_spans;
        kept.lock()
            .unwrap()
            .extend(resources.into_iter().flat_map(|it| it.scope_spans).flat_map(|it| it.spans));
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/v1/traces", axum::routing::post(receive)))
            .into_future(),
    );
    (address, spans)
}

/// The names from a span up to the caller's. `None` while one has not come yet.
fn ancestry(spans: &[Span], name: &str) -> Option<Vec<String>> {
    let (mut span, mut names) =
        (spans.iter().find(|span| span.name == name && span.trace_id == [0xab; 16])?, Vec::new());
    while span.parent_span_id != CALLERS_SPAN {
        span = spans.iter().find(|parent| parent.span_id == span.parent_span_id)?;
        names.push(span.name.clone());
    }
    Some(names)
}

#[tokio::test(flavor = "multi_thread")]
async fn one_trace_leads_from_the_caller_to_each_step_and_holds_nothing_private() {
    let (address, spans) = collector().await;
    let settings = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", address.as_str()),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
        ("OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", ""),
        ("OTEL_BSP_SCHEDULE_DELAY", "200"),
        ("NO_PROXY", "127.0.0.1"),
        ("MEKIKI_LOG_FORMAT", "json"),
        ("MEKIKI_LOG", "warn,mekiki=debug"),
    ];
    let deployment = Deployment::start(&settings).await;
    let (admin, album) = (&deployment.admin, "/v1/albums/ext:family-1");
    admin.post("/v1/albums", json!({"external_id": "family-1", "name": PRIVATE})).await.expect(201);
    let upload = admin
        .request(Method::POST, &format!("{album}/uploads?external_id=photo-1&name={PRIVATE}.jpg"))
        .header("traceparent", format!("00-{TRACE_ID}-cdcdcdcdcdcdcdcd-01"))
        .header("baggage", format!("child={PRIVATE}"))
        .header("x-request-id", "request-1");
    let accepted = Answer::of(upload.body(sample("astronaut"))).await;
    assert_eq!(accepted.headers["x-request-id"], "request-1");
    admin.settled(&format!("{album}/media/ext:photo-1")).await;
    admin.get(&format!("{album}/search?scene={PRIVATE}")).await.expect(200);
    admin.get(&format!("/v1/{PRIVATE}")).await.expect(404);

    let trace = admin.get("/v1/trace?id=photo-1").await.expect(200)[0].take();
    let steps = trace["steps"].as_array().unwrap();
    assert!(steps.len() >= 4);
    for step in steps.iter().map(|step| step["name"].as_str().unwrap()) {
        let above = eventually(step, async || ancestry(&spans.lock().unwrap(), step)).await;
        assert!(
            above[0].starts_with("RunActivity:") && above.contains(&"RunWorkflow:AnalyzeMedium".to_owned()),
            "{above:?}"
        );
        assert_eq!(above.last().unwrap(), "POST /v1/albums/{album}/uploads");
    }
    let has_the_last =
        async || spans.lock().unwrap().iter().any(|span| span.name == "GET /v1/trace").then_some(());
    eventually("the last request's span", has_the_last).await;
    assert!(!format!("{spans:?}").contains(PRIVATE));

    let logs = ["api", "cpu", "gpu"].map(|role| deployment.log(role)).concat();
    assert!(!logs.contains(PRIVATE));
    let lines = Vec::from_iter(logs.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
    let [accepted, published] = ["accepted", "published"]
        .map(|message| lines.iter().find(|line| line["message"] == message).unwrap());
    assert_eq!(
        (&accepted["span"]["request_id"], &accepted["external_id"]),
        (&json!("request-1"), &json!("photo-1"))
    );
    assert!(published["span"]["external_ids"].as_str().unwrap().contains("photo-1"));
    for line in [accepted, published] {
        assert_eq!(
            (&line["span"]["trace_id"], &line["span"]["album_external_id"]),
            (&json!(TRACE_ID), &json!("family-1"))
        );
    }

    let temporal = deployment.temporal.client();
    let workflow = temporal
        .client()
        .await
        .unwrap()
        .get_workflow_handle::<UntypedWorkflow>(trace["workflow"]["id"].as_str().unwrap());
    let events = workflow.fetch_history(Default::default()).into_events().await.unwrap();
    let history =
        String::from_utf8_lossy(&events.iter().flat_map(HistoryEvent::encode_to_vec).collect::<Vec<_>>())
            .into_owned();
    assert!(
        history.contains(TRACE_ID)
            && ["family-1", "photo-1", PRIVATE].iter().all(|text| !history.contains(text))
    );
}
