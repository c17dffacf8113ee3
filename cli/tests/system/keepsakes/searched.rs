//! Movies of one person, on request and on their birthday, and the album's song.

use jiff::{Timestamp, ToSpan};
use reqwest::Method;
use serde_json::json;
use tokio::process::Command;

use super::{Month, printed};
use crate::harness::media::tone;
use crate::harness::{Answer, Deployment, eventually, id_of};
use crate::rollouts::{run, succeeds};

#[tokio::test(flavor = "multi_thread")]
async fn a_child_gets_a_movie_of_their_year_which_follows_them_and_plays_the_albums_song() {
    let deployment = Deployment::start(&[]).await;
    let admin = &deployment.admin;
    let mut month = Month::new(admin).await;
    month.add_photos_up_to(14).await;
    let (album, name) = (&month.album.path, id_of(&month.album.path));
    let mut hana = json!(null);
    for photo in &month.photos[..11] {
        let drawn = json!({"box": [10, 200, 80, 80], "person": hana});
        hana = admin.post(&format!("{photo}/drawn-faces"), drawn).await.expect(201)["id"].clone();
    }
    let (today, person) = (Timestamp::now().in_tz("Asia/Tokyo").unwrap().date(), month.album.person(&hana));
    admin.patch(&person, json!({"name": "Hana", "birth_date": today - 4.years()})).await.expect(200);
    let song = |bytes: Vec<u8>| Answer::of(admin.request(Method::PUT, &format!("{album}/music")).body(bytes));
    song(b"no sound".to_vec()).await.expect(422);
    song(tone()).await.expect(200);

    month.album.regroup().await;
    let long_ago = "with aged as (update media set queued_at = now() - interval '1 hour') update albums set keepsakes_due_at = now()";
    sqlx::query(long_ago).execute(&deployment.database).await.unwrap();
    let theirs =
        async || admin.all(&month.keepsakes()).await.into_iter().find(|it| it["people"] == json!([hana]));
    let temporal = deployment.temporal.client();
    let schedule = temporal.client().await.unwrap().get_schedule_handle("mekiki-keepsakes");
    schedule.trigger(Default::default(), Default::default()).await.unwrap();
    let made = eventually("the birthday's movie", theirs).await;
    let year = mekiki_domain::period::Period::between(today - 1.year(), today).unwrap();
    assert_eq!(json!([made["title"], made["automatic"], made["period"]]), json!(["Hana", true, year]));
    assert_eq!(month.numbers_in(&made), Vec::from_iter(0..11));

    let make = async |flags: &str| {
        succeeds(
            &deployment,
            &format!("movie --album {name} --person Hana --period {year} -o hana.mp4{flags}"),
        )
        .await;
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg
            .args(["-v", "error", "-i"])
            .arg(deployment.folder.path().join("hana.mp4"))
            .args(["-f", "s8", "-"]);
        printed(&mut ffmpeg).await.iter().any(|&sample| (sample as i8).unsigned_abs() > 4)
    };
    assert!(make("").await && !make(&format!(" --no-music --drop {}", id_of(&month.photos[3]))).await);
    let (movie, after) = (month.path_of(&made), theirs().await.unwrap());
    assert_eq!((&after["id"], month.numbers_in(&after).len()), (&made["id"], 10));
    let (status, refusal) =
        run(&deployment, &format!("movie --album {name} --place Kyoto -o none.mp4")).await;
    assert!(status == 1 && refusal.contains("the search finds nothing"), "{refusal}");

    admin.patch(&month.photos[5], json!({"hidden": true})).await.expect(200);
    let reader = admin.with_new_key(album, "read").await;
    assert_eq!(
        admin.get(&movie).await.expect(200)["set_aside"][0]["item"]["medium_id"],
        id_of(&month.photos[5])
    );
    assert!(!reader.get(&movie).await.expect(200).to_string().contains(id_of(&month.photos[5])));
    admin.patch(&month.photos[5], json!({"hidden": false})).await.expect(200);
    assert!(month.numbers_in(&admin.get(&movie).await.expect(200)).contains(&5));

    admin.patch(&person, json!({"hidden": true})).await.expect(200);
    reader.get(&movie).await.expect(404);
    assert!(!json!(reader.all(&month.keepsakes()).await).to_string().contains("Hana"));
    admin.delete(&person).await.expect(204);
    assert!(!admin.get(&movie).await.expect(200).to_string().contains("Hana"));
    succeeds(&deployment, &format!("album music {name} --remove")).await;
    assert!(deployment.keys_under("albums/").await.iter().all(|key| !key.contains("music")));
}
