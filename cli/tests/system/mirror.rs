//! A program that follows the feed, or the export, has what the API has, whatever is written.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::embedded::Home;
use crate::harness::media::{filtered, marked, sample, two_people};
use crate::harness::{Album, Caller, eventually};

const WRITES: usize = 150;

type ById = BTreeMap<String, Value>;

fn by_id(items: impl IntoIterator<Item = Value>) -> ById {
    items.into_iter().map(|item| (item["id"].as_str().unwrap().to_owned(), item)).collect()
}

/// It does what the manual says, and no more.
struct Mirror {
    caller: Caller,
    album: String,
    cursor: String,
    media: ById,
    people: ById,
}

impl Mirror {
    fn new(caller: Caller, album: &str) -> Self {
        Self { caller, album: album.to_owned(), cursor: "0".into(), media: ById::new(), people: ById::new() }
    }

    /// Returns whether there was any event.
    async fn follow(&mut self) -> bool {
        let path = format!("{}/changes?limit=500&cursor={}", self.album, self.cursor);
        let page = self.caller.get(&path).await.expect(200);
        self.cursor = page["next"].as_str().unwrap().to_owned();
        for event in page["items"].as_array().unwrap() {
            for (field, route, all) in
                [("medium_id", "media", &mut self.media), ("person_id", "people", &mut self.people)]
            {
                let Some(id) = event[field].as_str() else { continue };
                all.remove(id);
                if event["type"] != "deleted" && event["type"] != "person_deleted" {
                    let answer = self.caller.get(&format!("{}/{route}/{id}", self.album)).await;
                    all.extend(by_id((answer.status != 404).then(|| answer.expect(200))));
                }
            }
        }
        page["items"] != json!([])
    }

    /// With what follows from other records: the size of a burst, and the counts of a person's media.
    fn completed(&self) -> (ById, ById) {
        let (mut media, mut people) = (self.media.clone(), self.people.clone());
        for best in self.media.values().map(|record| &record["burst"]).filter(|burst| burst["best"] == true) {
            for record in media.values_mut().filter(|record| record["burst"]["id"] == best["id"]) {
                ["size", "hidden"].into_iter().for_each(|field| record["burst"][field] = best[field].clone());
            }
        }
        for (id, person) in &mut people {
            let shows =
                |record: &&Value| json!([record["faces"], record["drawn_faces"]]).to_string().contains(id);
            person["media_count"] = media.values().filter(shows).count().into();
            person["hidden_count"] =
                media.values().filter(shows).filter(|it| it["hidden"] == true).count().into();
        }
        (media, people)
    }

    async fn assert_true(&mut self, after: &str) {
        // Work in the background may change the album while it is read.
        let (media, people) = loop {
            let list =
                async |route| self.caller.get(&format!("{}/{route}limit=500", self.album)).await.expect(200);
            let pages = [list("media?").await, list("people?").await, list("people?hidden=true&").await];
            let [media, shown, hidden] = pages.map(|page| page["items"].as_array().unwrap().clone());
            if !self.follow().await {
                break (by_id(media), by_id(shown.into_iter().chain(hidden)));
            }
        };
        let mirrored = self.completed();
        assert_same(&mirrored.0, &media, after);
        assert_same(&mirrored.1, &people, after);
    }
}

#[track_caller]
fn assert_same(mirrored: &ById, true_ones: &ById, after: &str) {
    for id in mirrored.keys().chain(true_ones.keys()) {
        assert_eq!(json!(mirrored.get(id)), json!(true_ones.get(id)), "after {after}");
    }
}

async fn follow_export(admin: &Caller, cursor: &mut String, rows: &mut ById) {
    let page = admin.get(&format!("/v1/export?limit=500{cursor}")).await.expect(200);
    *cursor = format!("&cursor={}", page["next"].as_str().unwrap());
    for (id, mut row) in by_id(page["items"].as_array().unwrap().clone()) {
        rows.remove(&id);
        row.as_object_mut().unwrap().remove("exported_at");
        if row.as_object_mut().unwrap().remove("deleted") == Some(json!(false)) {
            rows.insert(id, row);
        }
    }
}

/// Returns what it did. A write that is refused must leave the mirrors true as well.
async fn write_something(
    admin: &Caller,
    album: &Album<'_>,
    known: &Mirror,
    pictures: &[Vec<u8>],
    random: &mut StdRng,
) -> String {
    let mut any =
        |all: &ById| Vec::from_iter(all.keys()).choose(random).map_or_else(String::new, |id| id.to_string());
    let (medium_id, person_id, other) = (any(&known.media), any(&known.people), any(&known.people));
    let (medium, person) =
        (format!("{}/media/{medium_id}", album.path), format!("{}/people/{person_id}", album.path));
    let (choice, yes, number) =
        (random.random_range(0..24), random.random::<bool>(), random.random_range(0..9));
    let in_album = |route: &str| format!("{}/{route}", album.path);
    match if known.media.len() < 6 { 0 } else { choice } {
        0..3 => {
            let bytes = marked(pictures.choose(random).unwrap(), random.random::<u64>());
            album.add_bytes(&format!("IMG_2024050{}_12000{number}.jpg", 1 + u8::from(yes)), &bytes).await;
        }
        3..7 => drop(admin.patch(&medium, json!({"hidden": yes})).await),
        7 => drop(admin.patch(&medium, json!({"favorite": yes, "pinned": number < 5})).await),
        8 => drop(admin.delete(&medium).await),
        9 | 10 => drop(admin.patch(&person, json!({"hidden": yes})).await),
        11 => drop(admin.patch(&person, json!({"name": yes.then_some("Hana")})).await),
        12 | 13 => drop(
            admin
                .patch(&person, json!({"birth_date": yes.then(|| format!("202{}-02-02", number % 4))}))
                .await,
        ),
        14 => drop(admin.post(&format!("{person}/merge"), json!({"from": other})).await),
        15 => drop(
            admin.post(&in_album("people"), json!({"faces": [{"medium_id": medium_id, "face": 0}]})).await,
        ),
        16 | 17 => drop(
            admin
                .patch(&format!("{medium}/faces/0"), json!({if yes { "is" } else { "is_not" }: person_id}))
                .await,
        ),
        18 => drop(
            admin
                .post(
                    &format!("{medium}/drawn-faces"),
                    json!({"box": [1, 1, 9, 9], "person": yes.then_some(other)}),
                )
                .await,
        ),
        19 if yes => drop(admin.delete(&person).await),
        19 => drop(admin.delete(&format!("{medium}/drawn-faces/0")).await),
        20 => drop(
            admin
                .post(
                    &in_album("corrections"),
                    json!({"media": [medium_id], "shift_hours": if yes { 24 } else { -24 }}),
                )
                .await,
        ),
        21 => drop(admin.patch(&album.path, json!({"recognition": number > 3})).await),
        _ => album.regroup().await,
    }
    format!("write {choice} ({yes}) of {medium_id} or {person_id}")
}

#[tokio::test(flavor = "multi_thread")]
async fn mirrors_of_the_feed_and_of_the_export_stay_true_through_random_writes() {
    let home = Home::new();
    let (_up, admin) = home.up(&[]).await;
    let album = Album::new(&admin).await;
    let mut mirrors = Vec::new();
    for access in ["write", "read"] {
        mirrors.push(Mirror::new(admin.with_new_key(&album.path, access).await, &album.path));
    }
    // Each has other pixels, or the copies of a hidden one would all be hidden.
    let mut pictures = vec![two_people(), sample("cat")];
    for (name, width) in ["astronaut", "grace-hopper"].into_iter().cycle().zip((300..340).step_by(4)) {
        pictures.push(filtered(name, &format!("scale={width}:-2")));
    }
    let (mut random, mut cursor, mut exported) = (StdRng::seed_from_u64(1), String::new(), ById::new());
    for _ in 0..WRITES {
        let write = write_something(&admin, &album, &mirrors[0], &pictures, &mut random).await;
        let work = format!("{}/work", album.path);
        eventually("the analyses", async || {
            (admin.get(&work).await.expect(200)["analysing"] == 0).then_some(())
        })
        .await;
        mirrors[1].assert_true(&write).await;
        let records = loop {
            mirrors[0].assert_true(&write).await;
            follow_export(&admin, &mut cursor, &mut exported).await;
            if !mirrors[0].follow().await {
                break mirrors[0].completed().0;
            }
        };
        assert_same(&exported, &records, &write);
    }
}
