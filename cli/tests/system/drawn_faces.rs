//! A face that the models missed.

use serde_json::json;

use crate::harness::{Album, Deployment, eventually, id_of};

#[tokio::test(flavor = "multi_thread")]
async fn a_drawn_face_puts_a_photo_in_a_persons_album_and_outlives_a_new_analysis() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let (photo, reader) =
        (album.add("coffee", "20240501").await, admin.with_new_key(&album.path, "read").await);
    let path = format!("{photo}/drawn-faces");
    admin.post(&path, json!({"box": [10, 10, -5, 5]})).await.expect(400);
    admin.post(&path, json!({"box": [9000, 9000, 5, 5]})).await.expect(409);
    let person = admin.post(&path, json!({"box": [10, 20, 30, 40]})).await.expect(201)["id"].take();
    let drawn = json!([{"box": [10.0, 20.0, 30.0, 40.0], "person": person}]);
    let theirs = async || album.search(&format!("people={}", person.as_str().unwrap())).await;
    album.regroup().await;
    assert_eq!(reader.get(&photo).await.expect(200)["drawn_faces"], drawn);
    assert_eq!(theirs().await, [photo.as_str()]);

    admin.patch(&album.path, json!({"recognition": false})).await.expect(200);
    assert_eq!(theirs().await.len(), 0);
    admin.patch(&album.path, json!({"recognition": true})).await.expect(200);
    eventually("the new analysis", async || theirs().await.pop()).await;

    admin.patch(&album.person(&person), json!({"hidden": true})).await.expect(200);
    assert_eq!(reader.get(&photo).await.expect(200)["drawn_faces"], json!([]));
    admin.delete(&format!("{path}/1")).await.expect(404);
    admin.delete(&format!("{path}/0")).await.expect(204);
    let statements = format!("select count(*) from statements where album_id = '{}'", id_of(&album.path));
    assert_eq!(deployment.count(&statements).await, 0);
    admin.get(&album.person(&person)).await.expect(404);
}
