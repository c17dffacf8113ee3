//! What SigLIP gives: search by words, and scenes from sentences.

use serde_json::{Value, json};

use crate::harness::media::{filtered, sample, two_scenes};
use crate::harness::{Album, Deployment, LITE, Part, id_of};
use crate::rollouts::{add_pipeline, succeeds, until_pipelines_exist};

async fn page(deployment: &Deployment, album: &Album<'_>, query: &str) -> Value {
    deployment.admin.get(&format!("{}/search?{query}", album.path)).await.expect(200)
}

#[tokio::test(flavor = "multi_thread")]
async fn words_find_photos_and_the_second_of_a_video_and_are_kept_nowhere() {
    let mut deployment = Deployment::as_shipped(&[LITE, ("MEKIKI_LOG", "debug")]).await;
    let admin = deployment.admin.clone();
    let album = Album::new(&admin).await;
    let earlier = album.add("cat", "20230101").await;
    assert_eq!(
        page(&deployment, &album, "text=a%20cat").await,
        json!({"items": [], "next": null, "ranked": true, "unsearched": 1})
    );

    succeeds(&deployment, "pipeline promote standard-3").await;
    let as_release_0_2_0_stored_them = "update pipelines set definition = definition #- '{scene,search}'";
    sqlx::raw_sql(as_release_0_2_0_stored_them).execute(&deployment.database).await.unwrap();
    let [cat, coffee, astronaut] = [
        album.add("cat", "20240501").await,
        album.add("coffee", "20240601").await,
        album.add("astronaut", "20240602").await,
    ];
    let video = album.add_bytes("VID_20240701_120000.mov", &two_scenes("grace-hopper", "rocket", 6)).await;
    assert_eq!(album.search("text=a%20cat").await, [cat.as_str()]);
    assert_eq!(page(&deployment, &album, "text=a%20cat").await["unsearched"], 1);
    succeeds(&deployment, "backfill --pipeline standard-3 --wait").await;

    // No worker takes part, so no backlog can hold a search up, and the words are in no workflow.
    deployment.kill(Part::GpuWorker).await;
    deployment.kill(Part::CpuWorker).await;
    assert_eq!(page(&deployment, &album, "text=a%20cat").await["unsearched"], 0);
    assert_eq!(album.search("text=a%20cat&period=2023").await, [earlier.as_str()]);
    for words in ["a cup of coffee", "コーヒーカップ", "une tasse de café", "  A CUP OF COFFEE "] {
        assert_eq!(album.search(&format!("text={words}")).await, [coffee.as_str()], "{words}");
    }
    assert_eq!(album.search("text=an%20astronaut&kind=photo").await, [astronaut.as_str()]);
    assert!(album.search("text=a%20giraffe%20on%20the%20savannah").await.is_empty());
    for (words, seconds) in
        [("a rocket on its launch pad", 6.0..12.0), ("an old woman in a navy uniform", 0.0..6.0)]
    {
        let best = &page(&deployment, &album, &format!("text={words}")).await["items"][0];
        assert_eq!(best["id"], id_of(&video));
        assert!(seconds.contains(&best["matched_at"].as_f64().unwrap()), "{best}");
    }
    assert_eq!(album.search(&format!("like={}", id_of(&cat))).await[0], earlier);
    admin.patch(&coffee, json!({"hidden": true})).await.expect(200);
    let reader = admin.with_new_key(&album.path, "read").await;
    assert!(reader.all(&format!("{}/search?text=a%20cup%20of%20coffee", album.path)).await.is_empty());
    admin.get(&format!("{}/search?text=a%00b", album.path)).await.expect(400);

    let name = admin.get(&album.path).await.expect(200)["name"].as_str().unwrap().to_owned();
    let printed = succeeds(&deployment, &format!("search --album {name} a rocket launch")).await;
    assert!(printed.contains("VID_20240701_120000.mov at "), "{printed}");
    for part in ["api", "cpu", "gpu", "postgres", "temporal"] {
        assert!(!deployment.log(part).contains("giraffe"), "{part}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn new_scene_labels_and_search_thresholds_run_no_step() {
    let deployment = Deployment::start(&[("MEKIKI_FIRST_PIPELINE", "standard-3")]).await;
    until_pipelines_exist(&deployment).await;
    let album = Album::new(&deployment.admin).await;
    let [cat, rocket] =
        [album.add("cat", "20240501").await, album.add_bytes("a.jpg", &sample("rocket")).await];
    album.add("grace-hopper", "20240502").await;
    assert!(album.search("scene=halloween").await.is_empty(), "a uniform is no costume");
    let lines = (0..14).map(|row| {
        format!("drawtext=text='Item {row}  Milk and bread   {row}.50':x=60:y={}:fontsize=22", 60 + 34 * row)
    });
    let receipt = format!("scale=420:640,drawbox=t=fill:c=white,{}", Vec::from_iter(lines).join(","));
    let receipt = album.add_bytes("b.jpg", &filtered("cat", &receipt)).await;
    assert_eq!(album.search("scene=pets").await, [cat.as_str()]);
    assert_eq!(album.search("scene=receipt").await, [receipt.as_str()]);
    let results = deployment.count("select count(*) from results").await;

    let toml = "name = 'space-1'\nbase = 'standard-3'\n[scene.labels]\nrockets = { shows = ['a rocket'] }\npets = { shows = [] }\n\
                [scene.search]\nleast_similarity = -1\nfurthest_behind = 2";
    assert_eq!(add_pipeline(&deployment, toml).await.0, 0);
    assert_eq!(album.search("text=a%20cat").await, [cat.as_str()], "it is not in use yet");
    succeeds(&deployment, "pipeline promote space-1").await;
    assert_eq!(album.search("text=a%20cat").await.len(), 4);
    succeeds(&deployment, "backfill --pipeline space-1 --wait").await;
    assert_eq!(album.search("scene=rockets").await, [rocket.as_str()]);
    assert!(album.search("scene=pets").await.is_empty());
    assert_eq!(album.search("scene=receipt").await, [receipt.as_str()], "the other labels stay");
    assert_eq!(deployment.count("select count(*) from results").await, results, "no step ran again");
}
