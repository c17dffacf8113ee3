//! A client that stops, or only drips, loses its connection. The cases wait side by side.

use std::time::Duration;

use futures::future::join_all;
use reqwest::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Answer, Deployment, PATIENCE, Part};

const DRIP: Duration = Duration::from_secs(7);

/// Sends `start`, then `drip` again and again. Returns what was answered before the server hung up.
async fn answer_to(address: &str, start: &str, drip: &str) -> String {
    let (mut from_server, mut to_server) = TcpStream::connect(address).await.unwrap().into_split();
    to_server.write_all(start.as_bytes()).await.unwrap();
    let dripping = async {
        loop {
            tokio::time::sleep(DRIP).await;
            to_server.write_all(drip.as_bytes()).await.ok();
        }
    };
    let mut answer = Vec::new();
    // A reset is hanging up too.
    tokio::select! { _ = from_server.read_to_end(&mut answer) => {}, () = dripping => {} }
    String::from_utf8(answer).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn no_stalled_client_keeps_its_connection() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let (api, metrics) = (admin.base.trim_start_matches("http://"), &deployment.metrics[&Part::Api]);
    let key = admin.request(Method::GET, "/").build().unwrap().headers()["authorization"].clone();
    let head =
        |line: &str| format!("{line} HTTP/1.1\r\nhost: a\r\nauthorization: {}\r\n", key.to_str().unwrap());
    let half_a_body =
        |line: &str| head(line) + "content-type: application/json\r\ncontent-length: 1000\r\n\r\n{\"name\":";

    let headers = join_all([api, metrics].map(async |address| {
        let half = "GET /ready HTTP/1.1\r\nhost: a";
        let stalled =
            [("", ""), (half, ""), (half, "a")].map(|(start, drip)| answer_to(address, start, drip));
        let (idle, unread_body) = (head("GET /ready") + "\r\n", half_a_body("GET /ready"));
        let answered = [&idle, &unread_body].map(|start| answer_to(address, start, ""));
        let (stalled, answered) = tokio::join!(join_all(stalled), join_all(answered));
        assert_eq!(stalled, [""; 3]);
        assert!(answered.iter().all(|answer| answer.contains(r#""postgres":"#)), "{answered:?}");
    }));
    let upload = format!("POST {album}/uploads?name=a.jpg");
    let cases = [("POST /v1/albums", ""), ("POST /v1/albums", " "), (&upload, ""), (&upload, " ")];
    let bodies = join_all(cases.map(async |(line, drip)| {
        let answer = answer_to(api, &half_a_body(line), drip).await;
        assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("too_slow"), "{line}: {answer}");
    }));
    let never_reading = async {
        let mut socket = TcpStream::connect(api).await.unwrap();
        // More answers than the sockets hold.
        socket.write_all((head("GET /openapi.json") + "\r\n").repeat(300).as_bytes()).await.unwrap();
        while cfg!(target_os = "linux") && socket.write_all(b"\r\n").await.is_ok() {
            tokio::time::sleep(DRIP).await;
        }
    };
    let slow_but_steady = async {
        let chunks = futures::StreamExt::then(futures::stream::iter(0..12), async |_| {
            tokio::time::sleep(DRIP).await;
            Ok::<_, std::io::Error>(vec![0u8; 10_000])
        });
        let request =
            admin.request(Method::POST, &format!("{album}/uploads?name=slow.jpg")).timeout(PATIENCE);
        Answer::of(request.body(reqwest::Body::wrap_stream(chunks))).await.expect(202);
    };
    let all = async { tokio::join!(headers, bodies, never_reading, slow_but_steady) };
    tokio::time::timeout(PATIENCE, all).await.expect("the server hangs up on each");
}
