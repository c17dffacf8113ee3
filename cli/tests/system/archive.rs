//! A family's archive as it lies on their disk: exports, sidecars, motion clips, and files that are edited later.

use serde_json::{Value, json};

use crate::embedded::{Home, default_album};
use crate::harness::media::{clip, dated, filtered, marked, sample, two_people, xmp};
use crate::harness::{Album, Caller};

async fn analyze(home: &Home, path: &str) -> Vec<Value> {
    home.run(&["analyze", path, "--timezone", "Asia/Tokyo", "--json"]).await.records
}

#[tokio::test(flavor = "multi_thread")]
async fn sidecars_date_and_place_a_photo_and_a_clip_joins_only_its_own() {
    let home = Home::new();
    let (_up, admin) = home.up(&[]).await;
    home.save("export/Takeout/Photos/a.jpg", &sample("cat"));
    let sidecar = json!({"photoTakenTime": {"timestamp": "1554615482"}, "geoData": {"latitude": 21.307, "longitude": -157.858}});
    home.save("export/Takeout 2/Photos/a.jpg.supplemental-metadata.json", sidecar.to_string().as_bytes());
    home.save("export/takeout-001.zip", b"PK");
    let printed = home.run(&["analyze", "export", "--timezone", "Asia/Tokyo", "--json"]).await;
    assert!(printed.code == 1 && printed.stderr.contains("takeout-001.zip: it is an archive. Unpack it"));
    let expected = json!({"local": "2019-04-06T19:38:02", "offset": "-10:00", "source": "sidecar", "precision": "second"});
    assert_eq!(printed.records[0]["captured"], expected);
    assert_eq!(
        printed.records[0]["place"],
        json!({"town": "Honolulu", "city": "Honolulu", "region": "Hawaii", "country": "United States"})
    );

    let photo = "IMG_20240501_120000";
    home.save(&format!("scans/{photo}.jpg"), &sample("coffee"));
    for time in ["1988-07-13T16:40:23", "1989-07-13T16:40:23", "1988-07-13T16:40:23"] {
        home.save(&format!("scans/{photo}.xmp"), &xmp(&format!(r#"exif:DateTimeOriginal="{time}""#)));
        assert_eq!(analyze(&home, "scans").await[0]["captured"]["local"], time);
    }
    home.save(&format!("scans/{photo}.xmp"), b"");
    assert_eq!(analyze(&home, "scans").await[0]["captured"]["source"], "file_name");

    let album = Album::new(&admin).await;
    for (day, shows, seconds, created, clip_first, is_one) in [
        ("01", "rocket", 2, "2024-05-01T02:59:59Z", false, true),
        ("04", "rocket", 2, "2024-05-04T10:00:01Z", true, true),
        ("07", "rocket", 2, "2023-05-07T03:00:00Z", false, false),
        ("10", "rocket", 9, "2024-05-10T03:00:00Z", true, false),
        ("13", "cat", 2, "2024-05-13T03:00:00Z", false, false),
    ] {
        let mut files = [
            (format!("202405{day}_120000.jpg"), marked(&sample("rocket"), day)),
            (format!("202405{day}_120000.MP4"), clip(shows, seconds, &format!("creation_time={created}"))),
        ];
        files.rotate_left(usize::from(clip_first));
        let media = [
            album.add_bytes(&files[0].0, &files[0].1).await,
            album.add_bytes(&files[1].0, &files[1].1).await,
        ];
        let [one, other] = [admin.settled(&media[0]).await, admin.settled(&media[1]).await];
        assert_eq!((one == other, one["live"] == true), (is_one, is_one), "day {day}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_is_edited_in_place_replaces_its_medium() {
    let home = Home::new();
    let (_up, admin) = home.up(&[]).await;
    let taken = "2024-05-03T14:52:07";
    home.save("Pictures/a.jpg", &dated(&two_people(), taken));
    let before = analyze(&home, "Pictures").await.remove(0);
    let album = default_album(&admin).await;
    let medium = format!("{album}/media/{}", before["id"].as_str().unwrap());
    let faces = before["faces"].as_array().unwrap();
    let on_the_right = faces.iter().position(|face| face["box"][0].as_f64().unwrap() > 512.0).unwrap();
    let face = json!({"faces": [{"medium_id": before["id"], "face": on_the_right}]});
    let person = admin.post(&format!("{album}/people"), face).await.expect(201)["id"].clone();
    admin.patch(&medium, json!({"favorite": true, "hidden": true})).await.expect(200);
    admin
        .post(&format!("{album}/corrections"), json!({"media": [before["id"]], "time": "1984"}))
        .await
        .expect(200);

    home.save("Pictures/a.jpg", b"an editor is still writing this");
    let broken = analyze(&home, "Pictures").await.remove(0);
    assert_eq!((&broken["status"], &broken["hidden"]), (&json!("rejected"), &json!(true)));
    assert_eq!(
        admin.get(&medium).await.expect(200)["id"],
        before["id"],
        "an unreadable edit replaces nothing"
    );

    // Cropped to the one on the right, whose face moves.
    let edited = dated(&filtered("grace-hopper", "scale=-2:512,eq=brightness=0.05"), taken);
    home.save("Pictures/a.jpg", &edited);
    let after = analyze(&home, "Pictures").await.remove(0);
    assert_eq!(admin.all(&format!("{album}/media")).await.len(), 1);
    assert_eq!(admin.get(&medium).await.expect(200)["id"], after["id"], "the old id leads to it");
    assert!(admin.get(&format!("{medium}/original")).await.bytes == edited);
    assert_eq!([&after["favorite"], &after["hidden"]], [true, true]);
    assert_eq!((&after["faces"][0]["person"], &after["captured"]["precision"]), (&person, &json!("year")));

    // Another card at the same path, and an edit of a picture that has a second copy.
    for (name, time) in [("cat", "2020-01-01T10:00:00"), ("rocket", "2021-01-01T10:00:00")] {
        let path = home.save("card/IMG_0001.jpg", &sample(name));
        let accepted = admin.post(&format!("{album}/files?known_time={time}"), json!({"path": path})).await;
        admin.settled(&Caller::medium_of(&album, &accepted)).await;
    }
    for (name, bytes) in
        [("b", sample("coffee")), ("c", sample("coffee")), ("b", filtered("coffee", "eq=brightness=0.05"))]
    {
        home.save(&format!("copies/{name}.jpg"), &bytes);
        analyze(&home, "copies").await;
    }
    assert_eq!(admin.all(&format!("{album}/media")).await.len(), 5);

    let id = after["id"].as_str().unwrap();
    let corrected = home
        .run(&["correct", id, id, "--time", "1984-02-03T10:00", "--place", "-33.87,151.21", "--json"])
        .await;
    assert_eq!(corrected.records[0]["captured"]["offset"], "+11:00");
    let shifted = home.run(&["correct", id, id, "--shift-hours", "-1.5", "--json"]).await;
    assert_eq!(shifted.records[0]["captured"]["local"], "1984-02-03T08:30:00");
    assert_eq!(home.run(&["search", "--hidden", "--place", "australia", "--json"]).await.records.len(), 1);
    for wrong in
        [&["correct", id][..], &["correct", id, "--time", "May"], &["correct", id, "--place", "Springfield"]]
    {
        assert_eq!(home.run(wrong).await.code, 2, "{wrong:?}");
    }
}
