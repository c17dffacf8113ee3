//! An action is undone whole, also after a regrouping, and never over a later word.

use mekiki_domain::ids::ActionId;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::media::filtered;
use crate::harness::{Album, Answer, Caller, Deployment, id_of};

pub struct Action<'a> {
    caller: &'a Caller,
    pub id: ActionId,
}

impl<'a> Action<'a> {
    pub fn new(caller: &'a Caller) -> Self {
        Self { caller, id: ActionId::random() }
    }

    async fn call(&self, method: Method, path: &str, body: Value) -> Value {
        let request = self.caller.request(method, path).header("X-Mekiki-Action", self.id.to_string());
        let answer = Answer::of(request.json(&body)).await;
        assert!(answer.status < 300, "{path}: {answer:?}");
        serde_json::from_slice(&answer.bytes).unwrap_or_default()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, body).await
    }

    async fn undo(&self, album: &Album<'_>) -> Answer {
        self.caller.post(&format!("{}/undo", album.path), json!({"action": self.id})).await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_change_to_people_is_undone_whole() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let mut media = Vec::new();
    for (day, name) in
        (1..).zip(["astronaut", "astronaut", "astronaut", "grace-hopper", "grace-hopper", "cat"])
    {
        media.push(album.add(name, &format!("2024050{day}")).await);
    }
    album.regroup().await;
    let (one, other) = (album.who(&media[0]).await, album.who(&media[3]).await);
    admin.patch(&album.person(&other), json!({"name": "B", "birth_date": "2020-02-02"})).await.expect(200);
    let drawn_faces = format!("{}/drawn-faces", media[5]);
    admin.post(&drawn_faces, json!({"box": [10, 10, 50, 50]})).await.expect(201);
    let state = async || {
        album.regroup().await;
        let mut people = admin.all(&format!("{}/people", album.path)).await;
        people.iter_mut().for_each(|person| drop(person["cover"].take()));
        let said = format!("select count(*) from statements where album_id = '{}'", id_of(&album.path));
        (people, admin.all(&format!("{}/media", album.path)).await, deployment.count(&said).await)
    };
    let before = state().await;

    let face = |index: usize| json!([{"medium_id": id_of(&media[index]), "face": 0}]);
    let found =
        before.1.iter().find(|record| record["id"] == id_of(&media[0])).unwrap()["faces"][0]["box"].clone();
    let (answers, people) = (format!("{}/answers", album.path), format!("{}/people", album.path));
    let calls = [
        (Method::POST, answers.clone(), json!({"answers": [{"faces": face(1), "is_not": one}]})),
        (Method::POST, answers, json!({"answers": [{"faces": face(2), "is": other}]})),
        (Method::POST, people, json!({"faces": face(4)})),
        (Method::POST, format!("{}/drawn-faces", media[0]), json!({"box": found, "person": other})),
        (Method::POST, drawn_faces.clone(), json!({"box": [90, 90, 50, 50], "person": one})),
        (Method::DELETE, format!("{drawn_faces}/0"), json!({})),
        (Method::PATCH, album.person(&one), json!({"name": "A", "hidden": true})),
        (Method::POST, format!("{}/merge", album.person(&one)), json!({"from": other})),
    ];
    for calls in calls.chunks(1).chain([&calls[..]]) {
        let action = Action::new(admin);
        for (method, path, body) in calls {
            action.call(method.clone(), path, body.clone()).await;
        }
        assert_ne!(state().await, before, "{calls:?}");
        action.undo(&album).await.expect(204);
        assert_eq!(state().await, before, "{calls:?}");
        action.undo(&album).await.expect(409);
    }

    let action = Action::new(admin);
    action.post(&format!("{}/merge", album.person(&one)), json!({"from": other})).await;
    admin.delete(&album.person(&one)).await.expect(204);
    action.undo(&album).await.expect(409);
    let notes = format!(
        "select count(*) from undo_notes where before is not null and album_id = '{}'",
        id_of(&album.path)
    );
    assert_eq!(deployment.count(&notes).await, 0, "a deleted person's name is gone");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_day_keeps_a_burst_together_and_an_undo_brings_back_the_correction_before() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let first = album.add("astronaut", "20240501").await;
    let second = album.add_bytes("IMG_20240501_120001.jpg", &filtered("astronaut", "gblur=sigma=1")).await;
    let (path, media) = (format!("{}/corrections", album.path), [id_of(&first), id_of(&second)]);
    let typed = json!({"media": media, "time": "２０１８年５月３日", "place": "Kyoto, Japan"});
    let dated = admin.post(&path, typed).await.expect(200)["items"].take();
    assert_eq!(dated[1]["captured"]["local"], "2018-05-03T12:00:01");
    assert_eq!(dated[1]["burst"]["size"], 2);
    admin.post(&path, json!({"media": media, "time": "2108-05-03"})).await.expect(400);

    let action = Action::new(admin);
    action.post(&path, json!({"media": media, "shift_hours": 3})).await;
    action.post(&path, json!({"media": media, "time": null, "place": null})).await;
    action.undo(&album).await.expect(204);
    assert_eq!(admin.get(&second).await.expect(200), dated[1]);

    let action = Action::new(admin);
    action.post(&path, json!({"media": media, "shift_hours": 3})).await;
    admin.post(&path, json!({"media": media, "time": "2019"})).await.expect(200);
    action.undo(&album).await.expect(409);
    action.post(&path, json!({"media": media, "place": null})).await;
    // Half of it would be no undo.
    action.undo(&album).await.expect(409);
}
