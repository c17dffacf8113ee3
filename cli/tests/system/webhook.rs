//! The webhook, received by a server that is down at first.

use std::future::IntoFuture;

use axum::http::{HeaderMap, StatusCode};
use base64::prelude::*;
use hmac::{Hmac, Mac};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::harness::media::sample;
use crate::harness::{Deployment, Part, eventually};

const SECRET: &[u8] = b"thirty-two bytes for this test..";

#[tokio::test(flavor = "multi_thread")]
async fn an_event_is_signed_and_sent_until_it_is_taken_even_across_a_crash() {
    let (sender, mut requests) = mpsc::unbounded_channel();
    let (set_status, status) = tokio::sync::watch::channel(StatusCode::SERVICE_UNAVAILABLE);
    let receive = async move |headers: HeaderMap, body: String| {
        let status = *status.borrow();
        sender.send((headers, body, status)).unwrap();
        status
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/hook", axum::routing::post(receive))).into_future(),
    );
    let secret = format!("whsec_{}", BASE64_STANDARD.encode(SECRET));
    let mut deployment =
        Deployment::start(&[("MEKIKI_WEBHOOK_URL", &url), ("MEKIKI_WEBHOOK_SECRET", &secret)]).await;

    let album = deployment.admin.new_album().await;
    deployment.admin.upload(&album, "cat.jpg", &sample("cat")).await;
    let refused = eventually("the first delivery", async || requests.try_recv().ok()).await;
    deployment.kill(Part::CpuWorker).await;
    while requests.try_recv().is_ok() {}
    set_status.send(StatusCode::NO_CONTENT).unwrap();
    deployment.revive(Part::CpuWorker).await;
    let taken =
        eventually("another", async || requests.try_recv().ok().filter(|(.., status)| status.is_success()))
            .await;

    let [event] = deployment.admin.all("/v1/changes").await.try_into().unwrap();
    for (headers, body, _) in [refused, taken] {
        let header = |name| headers[name].to_str().unwrap();
        assert_eq!(header("webhook-id"), event["id"]);
        let signed = format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp"));
        let signature =
            BASE64_STANDARD.decode(header("webhook-signature").strip_prefix("v1,").unwrap()).unwrap();
        Hmac::<sha2::Sha256>::new_from_slice(SECRET)
            .unwrap()
            .chain_update(signed)
            .verify_slice(&signature)
            .unwrap();
        let body: Value = serde_json::from_str(&body).unwrap();
        assert_eq!((&body["type"], &body["data"]["medium_id"]), (&event["type"], &event["medium_id"]));
    }
    let emptied =
        async || (deployment.count("select count(*) from webhook_deliveries").await == 0).then_some(());
    eventually("the outbox to empty", emptied).await;
}
