//! The manual's walks run as they are written. Those of rollouts are in `steps` and `upgrade`.

use crate::embedded::Home;
use crate::harness::manual::follow;

#[tokio::test(flavor = "multi_thread")]
async fn a_newcomer_gets_started_integrates_a_backend_and_checks_on_it() {
    let home = Home::as_shipped();
    let mut client = home.command();
    let printed = follow("docs/get-started.md", "Your first album", &client).await;
    let found = printed.split("\nId ").nth(1).unwrap().lines().nth(1).unwrap();
    assert!(found.ends_with("cat.jpg") && printed.contains(r#""file":"astronaut.jpg""#), "{printed}");

    let (_up, admin) = home.up(&[]).await;
    let printed = follow("docs/operations.md", "A daily check", &client).await;
    assert!(printed.contains("standard-3"), "{printed}");

    let key = std::fs::read_to_string(home.data().join("admin.key")).unwrap();
    client
        .env("MEKIKI_SERVER", admin.base.trim_end_matches('/'))
        .env("MEKIKI_KEY", key.trim())
        .env("NO_PROXY", "127.0.0.1");
    let printed = follow("docs/integrating.md", "From upload to result", &client).await;
    assert!(
        printed.contains(r#""label":"pets""#) && printed.contains(r#""external_ids":["photo-1"]"#),
        "{printed}"
    );
    admin.get("/v1/albums/ext:family-1/media/ext:photo-1").await.expect(404);
}
