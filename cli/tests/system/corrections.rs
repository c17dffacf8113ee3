//! Times and places that a caller knows or a user corrects, and all that follows from them.

use serde_json::{Value, json};

use crate::harness::media::{filtered, from_a_phone, numbered_pictures, sample};
use crate::harness::{Album, Caller, Deployment, eventually, id_of};
use crate::rollouts::succeeds;

async fn correct(
    admin: &Caller,
    album: &Album<'_>,
    media: &[&String],
    mut change: Value,
    status: u16,
) -> Value {
    change["media"] = media.iter().map(|medium| id_of(medium)).collect();
    admin.post(&format!("{}/corrections", album.path), change).await.expect(status)["items"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_outranks_the_file_mends_ages_and_bursts_and_outlives_analysis() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let record = async |medium: &str| admin.get(medium).await.expect(200);
    let first = album.add("astronaut", "20240501").await;
    let second = album.add_bytes("IMG_20240501_030001.jpg", &filtered("astronaut", "gblur=sigma=1")).await;
    album.regroup().await;
    admin
        .patch(&album.person(&album.who(&first).await), json!({"birth_date": "2020-05-01"}))
        .await
        .expect(200);

    let shifted = correct(admin, &album, &[&second, &second], json!({"shift_hours": 9}), 200).await;
    let expected =
        json!({"local": "2024-05-01T12:00:01", "offset": "+09:00", "source": "user", "precision": "second"});
    assert_eq!((&shifted[0]["captured"], &shifted[0]["burst"]["size"]), (&expected, &json!(2)));
    // A repeat changes nothing, unless it has another id.
    for (hours, request_id, time) in
        [(9, None, "12"), (9, Some("a"), "21"), (9, Some("a"), "21"), (-9, None, "12")]
    {
        let again =
            correct(admin, &album, &[&second], json!({"shift_hours": hours, "request_id": request_id}), 200)
                .await;
        assert_eq!(again[0]["captured"]["local"], format!("2024-05-01T{time}:00:01"));
    }
    let dated =
        correct(admin, &album, &[&second], json!({"time": "2022-06-01", "place": "Kyoto, Japan"}), 200).await;
    assert_eq!(
        (&dated[0]["faces"][0]["age_months"], &record(&first).await["burst"]),
        (&json!(25), &Value::Null)
    );
    assert_eq!(album.search("period=2022").await, [second.as_str()]);

    let unknown = format!("{}/media/00000000-0000-0000-0000-000000000000", album.path);
    let rejected = album.add_bytes("a.jpg", b"text").await;
    for (other, change, status) in [
        (&unknown, json!({"time": "2001"}), 404),
        (&rejected, json!({"time": "2001"}), 409),
        (&first, json!({"shift_hours": 1e7}), 409),
        (&first, json!({"shift_hours": 1e300}), 400),
        (&first, json!({"time": "2001-02-30"}), 400),
        (&first, json!({"time": "2001", "shift_hours": 1}), 400),
        (&first, json!({"time": "2001", "place": "95,0"}), 400),
        (&first, json!({}), 400),
    ] {
        correct(admin, &album, &[&second, other], change, status).await;
    }
    correct(admin, &album, &[&second; 101], json!({"time": "2001-01-01T10:00"}), 413).await;
    correct(admin, &album, &[&second; 501], json!({"time": "2001"}), 413).await;
    correct(&admin.with_new_key(&album.path, "read").await, &album, &[&second], json!({"time": "2001"}), 403)
        .await;
    succeeds(&deployment, "backfill --pipeline lite-1 --wait").await;
    let analysed_again = record(&second).await;
    assert_eq!(analysed_again["pipeline"], "lite-1");
    for field in ["captured", "location", "place"] {
        assert_eq!(analysed_again[field], dated[0][field]);
    }
    let undone = correct(admin, &album, &[&second], json!({"time": null}), 200).await;
    assert_eq!([&undone[0]["captured"]["source"], &undone[0]["place"]["town"]], ["file_name", "Kyoto"]);

    // Its own tags say Tokyo, in 2024.
    let tagged = from_a_phone(&sample("cat"));
    admin.send(&album.path, &[("known_time", "yesterday")], b"").await.expect(400);
    let phone = Caller::medium_of(
        &album.path,
        &admin.send(&album.path, &[("sidecar_time", "2001-01-01T00:00:00Z")], &tagged).await,
    );
    let own = admin.settled(&phone).await;
    assert_eq!([&own["captured"]["source"], &own["place"]["region"]], ["xmp", "Tokyo"]);
    admin
        .send(&album.path, &[("known_time", "1991-08"), ("known_place", "55.606,13.001")], &tagged)
        .await
        .expect(202);
    let known = record(&phone).await;
    assert_eq!([&known["captured"]["local"], &known["place"]["town"]], ["1991-08-01T12:00:00", "Malmö"]);

    assert_eq!(album.search("place=MALMO").await, [phone.as_str()]);
    let person = album.who(&second).await;
    let query = format!("place=kyoto, japan&best=true&people={}", person.as_str().unwrap());
    assert_eq!(album.search(&query).await, [second.as_str()]);
    assert!(album.search("place=kyoto, sweden").await.is_empty());
    admin.patch(&phone, json!({"hidden": true})).await.expect(200);
    let places = json!([{"value": "Japan", "count": 1}, {"value": "Kyoto, Kyoto, Japan", "count": 1}]);
    assert_eq!(record(&format!("{}/facets", album.path)).await["places"], places);

    deployment.s3.objects("library", "x").await.put("a.jpg", sample("rocket").into()).await.unwrap();
    let line = json!({"album": "imported", "bucket": "library", "key": "x/a.jpg", "known_time": "1978", "known_place": "Kyoto, Japan"});
    let manifest = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&manifest, line.to_string()).unwrap();
    succeeds(&deployment, &format!("import {} --wait", manifest.path().display())).await;
    assert_eq!(
        deployment
            .count("select count(*) from publications where taken < '1979-01-01' and town = 'Kyoto'")
            .await,
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_movie_leaves_out_what_is_cut_short_and_what_turns_out_to_be_of_another_month() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let mut pictures = numbered_pictures(13);
    let kept = pictures[12].len() * 9 / 10;
    pictures[12].truncate(kept);
    let add = async |(day, jpeg): (usize, &Vec<u8>)| {
        album.add_bytes(&format!("IMG_202404{:02}_120000.jpg", day + 1), jpeg).await
    };
    let photos = futures::future::join_all(pictures.iter().enumerate().map(add)).await;
    assert_eq!(admin.patch(&photos[12], json!({"favorite": true})).await.expect(200)["damaged"], true);

    let movie =
        admin.post(&format!("{}/keepsakes", album.path), json!({"kind": "movie", "period": "2024-04"})).await;
    let path = format!("{}/keepsakes/{}", album.path, movie.expect(202)["id"].as_str().unwrap());
    let shown = async || {
        let ready =
            async || Some(admin.get(&path).await.expect(200)).filter(|movie| movie["state"] == "ready");
        let items = eventually("the movie", ready).await["items"].take();
        Vec::from_iter(
            items
                .as_array()
                .unwrap()
                .iter()
                .map(|item| photos.iter().position(|photo| item["medium_id"] == id_of(photo)).unwrap()),
        )
    };
    let before = shown().await;
    assert!(!before.contains(&12));
    correct(admin, &album, &[&photos[before[0]]], json!({"time": "2024-04-29"}), 200).await;
    correct(admin, &album, &[&photos[before[1]]], json!({"time": "2019"}), 200).await;
    assert_eq!(shown().await, [&before[2..], &before[..1]].concat());
}
