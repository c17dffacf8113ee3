//! Many media in one request, and counts that agree with what a search finds.

use serde_json::json;

use crate::harness::media::{filtered, sample};
use crate::harness::{Album, Deployment, id_of};

#[tokio::test(flavor = "multi_thread")]
async fn many_media_change_at_once_and_every_count_follows() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let media = [
        album.add_bytes("IMG_20240501_120000.jpg", &sample("astronaut")).await,
        album.add_bytes("IMG_20240501_120001.jpg", &filtered("astronaut", "gblur=sigma=1")).await,
        album.add("astronaut", "20240401").await,
        album.add("cat", "20240402").await,
        album.add("coffee", "20240301").await,
    ];
    album.regroup().await;
    let (ids, person) = (media.each_ref().map(|medium| id_of(medium)), album.who(&media[0]).await);
    let post = async |route: &str, body| admin.post(&format!("{}/{route}", album.path), body).await;
    let unknown = "00000000-0000-0000-0000-000000000001";
    post("marks", json!({"media": [ids[0], unknown], "hidden": true})).await.expect(404);
    post("deletions", json!({"media": [ids[0], unknown]})).await.expect(404);
    post("deletions", json!({"media": vec![unknown; 501]})).await.expect(413);
    assert_eq!(album.search("").await, [1, 0, 3, 2, 4].map(|index| media[index].clone()), "all or none");

    post("marks", json!({"media": [ids[0], ids[1], ids[3]], "favorite": true})).await.expect(204);
    post("marks", json!({"media": [ids[2]], "hidden": true})).await.expect(204);
    let of_person = format!("people={}", person.as_str().unwrap());
    for (query, total) in [
        ("", 4),
        ("best=true", 3),
        ("favorite=true&best=true", 2),
        ("hidden=true", 1),
        ("until=2024-04", 2),
        ("period=2024-05&best=true", 1),
        (of_person.as_str(), 2),
    ] {
        let facets = admin.get(&format!("{}/facets?{query}", album.path)).await.expect(200);
        assert_eq!((&facets["total"], album.search(query).await.len()), (&json!(total), total), "{query}");
    }
    let facets = admin.get(&format!("{}/facets?period=2024-03&best=true", album.path)).await.expect(200);
    let months = ["2024-05", "2024-04", "2024-03"].map(|month| json!({"value": month, "count": 1}));
    assert_eq!(facets["months"], json!(months), "a list is counted without its own filter");
    let person = admin.get(&album.person(&person)).await.expect(200);
    assert_eq!([&person["media_count"], &person["hidden_count"]], [3, 1]);
    post("marks", json!({"media": [ids[1]], "hidden": true})).await.expect(204);
    let burst = admin.get(&media[0]).await.expect(200)["burst"].take();
    assert_eq!([&burst["size"], &burst["hidden"]], [2, 1]);

    post("deletions", json!({"media": [ids[0], ids[3], ids[0]]})).await.expect(204);
    assert_eq!(album.search("").await, [media[4].clone()]);
}
