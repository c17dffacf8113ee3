//! How the web page's own files are served.

use crate::harness::{Answer, Deployment, http};

#[tokio::test(flavor = "multi_thread")]
async fn the_pages_files_are_compressed_and_not_sent_twice() {
    let deployment = Deployment::shared().await;
    let get = |path: &str| http().get(format!("{}{path}", deployment.admin.base));
    let plain = Answer::of(get("/")).await;
    let compressed = Answer::of(get("/").header("accept-encoding", "gzip")).await;
    assert_eq!(compressed.headers["content-encoding"], "gzip");
    assert!(compressed.bytes.len() < plain.bytes.len());

    let tag = plain.headers["etag"].to_str().unwrap();
    let known = Answer::of(get("/").header("if-none-match", format!("\"other\", {tag}"))).await;
    assert_eq!((known.status, known.bytes.len()), (304, 0));
    assert_eq!(Answer::of(get("/docs").header("if-none-match", tag)).await.status, 200);

    let status =
        deployment.admin.request(reqwest::Method::GET, "/v1/status").header("accept-encoding", "gzip");
    assert!(!Answer::of(status).await.headers.contains_key("content-encoding"));
}
