//! Every video plays in a browser.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::media::{from_a_phone, live_photo, sample, video};
use crate::harness::{Album, Answer, Caller, Deployment, eventually, id_of};

const HEVC: &str = "-vf scale=320:180,setsar=1 -c:v libx265 -x265-params log-level=none:pools=1 -pix_fmt yuv420p10le -tag:v hvc1 \
                    -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc -metadata location=+35.0+135.0/";

async fn played(caller: &Caller, medium: &str) -> Answer {
    let path = format!("{medium}/playback?wait=30");
    let answer =
        eventually("the copy", async || Some(caller.get(&path).await).filter(|it| it.status != 202)).await;
    answer.expect(200);
    assert_eq!(answer.headers["content-type"], "video/mp4");
    answer
}

/// What FFprobe finds after decoding all of it.
fn probe(mp4: &[u8]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, mp4).unwrap();
    let arguments = "-v error -count_frames -show_streams -show_format -of json".split(' ');
    let output = std::process::Command::new("ffprobe").args(arguments).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_video_is_served_as_h264_in_mp4_and_its_copy_goes_with_it() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let reader = admin.with_key(&album.path, json!({"access": "read", "originals": true})).await;
    let copies = async || {
        Vec::from_iter(
            deployment
                .keys_under(&format!("albums/{}/", id_of(&album.path)))
                .await
                .into_iter()
                .filter(|key| key.ends_with("playback.mp4")),
        )
    };

    let plain = video("rocket", "-s 320x180 -pix_fmt yuv420p", "mp4");
    let medium = album.add_bytes("plain.mp4", &plain).await;
    assert!(reader.get(&format!("{medium}/playback")).await.bytes == plain, "it needs no copy");
    assert_eq!(copies().await.len(), 0);

    let mut media = Vec::new();
    for (arguments, extension, height) in [
        (HEVC, "mov", 180),
        ("-vf scale=321:181,setsar=1 -c:v mjpeg -c:a pcm_s16le", "avi", 182),
        ("-s 176x144 -vf setsar=1 -c:v h263 -an", "3gp", 144),
        ("-vf scale=320:180,setsar=1 -c:v libx264 -pix_fmt yuv420p -c:a ac3", "mts", 180),
    ] {
        let medium = album.add_bytes(&format!("a.{extension}"), &video("cat", arguments, extension)).await;
        reader.get(&format!("{medium}/playback")).await.expect(202);
        let copy = probe(&played(&reader, &medium).await.bytes);
        let (picture, sound) = (&copy["streams"][0], &copy["streams"][1]);
        let codecs =
            [&picture["codec_name"], &picture["pix_fmt"], &picture["color_transfer"], &sound["codec_name"]];
        assert_eq!(codecs, ["h264", "yuv420p", "bt709", "aac"], "{extension}");
        assert_eq!(picture["height"], height, "{extension}");
        assert_eq!(picture["nb_read_frames"], "50", "{extension}");
        let seconds: f64 = copy["format"]["duration"].as_str().unwrap().parse().unwrap();
        assert!((1.9..2.2).contains(&seconds) && copy["format"]["tags"]["location"].is_null(), "{copy}");
        media.push(medium);
    }
    let whole = reader.get(&format!("{}/playback", media[0])).await.bytes;
    let range = reader.request(Method::GET, &format!("{}/playback", media[0])).header("range", "bytes=10-99");
    let part = Answer::of(range).await;
    assert!(part.status == 206 && part.bytes == whole[10..100]);

    let (photo, motion) = live_photo("astronaut", "pair");
    let live = album.add_bytes("live.jpg", &photo).await;
    admin.get(&format!("{live}/playback")).await.expect(404);
    album.add_bytes("live.mov", &motion).await;
    played(admin, &live).await;
    assert_eq!(copies().await.len(), 5);
    let half = admin.get(&live).await.expect(200)["uploads"][1]["id"].take();
    admin.delete(&format!("{}/uploads/{}", album.path, half.as_str().unwrap())).await.expect(204);
    let media = Vec::from_iter(media.iter().map(|medium| id_of(medium)));
    admin.post(&format!("{}/deletions", album.path), json!({"media": media})).await.expect(204);
    eventually("the copies to go", async || copies().await.is_empty().then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_read_key_learns_the_town_and_no_position() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let tagged = video("rocket", "-s 320x180 -pix_fmt yuv420p -metadata location=+35.0123+135.7654/", "mp4");
    let media = [
        album.add_bytes("a.mp4", &tagged).await,
        album.add_bytes("b.jpg", &from_a_phone(&sample("cat"))).await,
    ];
    let reader = admin.with_new_key(&album.path, "read").await;
    let trusted = Caller::new(
        &admin.base,
        deployment.run(&["key", "create", "--originals", "--album", id_of(&album.path)]).await.trim(),
    );
    for medium in &media {
        let (seen, whole) = (reader.get(medium).await.expect(200), trusted.get(medium).await.expect(200));
        assert!(
            seen["place"]["country"] == "Japan"
                && seen["location"].is_null()
                && whole["location"].is_object()
        );
        for file in ["original", "motion"] {
            reader.get(&format!("{medium}/{file}")).await.expect(403);
        }
        assert_eq!(trusted.get(&format!("{medium}/original")).await.status, 200);
    }
    for list in ["media", "search", "changes?records=true"] {
        let all = json!(reader.all(&format!("{}/{list}", album.path)).await).to_string();
        assert!(all.contains("Japan") && !all.contains("\"lat\""), "{list}");
    }
    let has_position = |mp4: &[u8]| probe(mp4).to_string().contains("135.76");
    assert!(has_position(&tagged) && !has_position(&played(&reader, &media[0]).await.bytes));
    assert!(played(&trusted, &media[0]).await.bytes == tagged);
}
