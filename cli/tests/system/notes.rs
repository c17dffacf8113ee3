//! Favourites, stars and names that the family gave in other programs.

use std::fs;

use serde_json::{Value, json};

use crate::harness::media::{filtered, marked, oriented, sample};
use crate::harness::{Album, Caller, Deployment, id_of};
use crate::rollouts::succeeds;

/// Around the astronaut's face.
const FACE: [f32; 4] = [0.3, 0.1, 0.28, 0.3];

#[tokio::test(flavor = "multi_thread")]
async fn a_sidecars_stars_count_until_a_user_says_otherwise() {
    let deployment = Deployment::start(&[]).await;
    let (admin, folder) = (&deployment.admin, deployment.folder.path().join("photos/Lake trip"));
    fs::create_dir_all(&folder).unwrap();
    let rate = |shot: usize, stars: i8| {
        let description =
            format!(r#"<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{stars}"/>"#);
        let xmp = format!(
            r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{description}</rdf:RDF>"#
        );
        fs::write(folder.join(format!("IMG_20240501_12000{shot}.xmp")), xmp).unwrap();
    };
    for (shot, filter) in ["null", "gblur=sigma=1", "gblur=sigma=2"].into_iter().enumerate() {
        fs::write(folder.join(format!("IMG_20240501_12000{shot}.jpg")), filtered("coffee", filter)).unwrap();
    }
    let analyze = async || {
        succeeds(&deployment, "analyze photos").await;
        let printed = succeeds(&deployment, "search --json lake trip").await;
        let mut shots =
            Vec::from_iter(printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
        shots.reverse();
        shots
    };
    let marks = |shots: &[Value]| {
        json!(Vec::from_iter(shots.iter().map(|shot| [&shot["burst"]["best"], &shot["favorite"]])))
    };
    rate(0, -1);
    assert_eq!(marks(&analyze().await), json!([[false, false], [true, false], [false, false]]));
    rate(2, 5);
    let shots = analyze().await;
    assert_eq!(marks(&shots), json!([[false, false], [false, false], [true, true]]));

    let path = |shot: &Value| {
        format!("/v1/albums/{}/media/{}", shot["album_id"].as_str().unwrap(), shot["id"].as_str().unwrap())
    };
    admin.patch(&path(&shots[2]), json!({"favorite": false})).await.expect(200);
    admin.patch(&path(&shots[0]), json!({"pinned": true})).await.expect(200);
    rate(2, 4);
    analyze().await;
    rate(2, 5);
    succeeds(&deployment, "backfill --pipeline lite-1 --wait").await;
    assert_eq!(marks(&analyze().await), json!([[true, false], [false, false], [false, false]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_on_a_face_makes_one_person_whatever_a_user_calls_them_later() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let add = async |id: &str, bytes: &[u8], name: &str, rect: [f32; 4]| {
        let faces = json!([{"name": name, "box": rect}]).to_string();
        let medium = Caller::medium_of(
            &album.path,
            &admin.send(&album.path, &[("external_id", id), ("faces", &faces)], bytes).await,
        );
        admin.settled(&medium).await;
        medium
    };
    let names = async || {
        Vec::from_iter(
            admin
                .all(&format!("{}/people", album.path))
                .await
                .iter()
                .map(|it| json!([it["name"], it["media_count"]])),
        )
    };
    let first = add("a", &sample("astronaut"), "Eileen", FACE).await;
    let person = album.who(&first).await;
    admin.patch(&album.person(&person), json!({"name": "Mum"})).await.expect(200);

    let on_its_side = oriented(&filtered("astronaut", "transpose=cclock"), 6);
    let turned = add("b", &on_its_side, "eileen", [FACE[1], 1.0 - FACE[0] - FACE[2], FACE[3], FACE[2]]).await;
    assert_eq!(album.who(&turned).await, person);
    let unseen = add("c", &sample("rocket"), "Eileen", FACE).await;
    assert_eq!(admin.get(&unseen).await.expect(200)["drawn_faces"][0]["person"], person);
    album.regroup().await;
    assert_eq!(names().await, [json!(["Mum", 3])]);

    let plain = marked(&sample("astronaut"), "d");
    let corrected =
        Caller::medium_of(&album.path, &admin.send(&album.path, &[("external_id", "d")], &plain).await);
    admin.settled(&corrected).await;
    for medium in [&turned, &corrected] {
        let answers =
            json!({"answers": [{"faces": [{"medium_id": id_of(medium), "face": 0}], "is_not": person}]});
        assert!(admin.post(&format!("{}/answers", album.path), answers).await.status < 300);
    }
    add("d", &plain, "Eileen", FACE).await;
    succeeds(&deployment, "backfill --pipeline lite-1 --wait").await;
    assert!(album.who(&turned).await != person && album.who(&corrected).await != person);
    admin.send(&album.path, &[("faces", "Eileen")], &plain).await.expect(400);
}
