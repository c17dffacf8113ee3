//! Times searches by words through HTTP in an album of 100,000 media, and checks them against an exact search.
//! Give it a folder of some hundred photos: the generated embeddings are mixtures of theirs.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/system/harness/mod.rs"]
mod harness;

use std::time::Instant;

use reqwest::Method;

use crate::harness::{Answer, Deployment, Part};

const TOP: usize = 20;

#[tokio::main]
async fn main() {
    let photos = std::env::args().nth(1).filter(|it| !it.starts_with('-')).expect("a folder of photos");
    let mut deployment = Deployment::as_shipped(&[]).await;
    deployment.command().args(["analyze", "--copy", &photos]).output().await.unwrap();
    let (admin, database) = (&deployment.admin, &deployment.database);
    sqlx::raw_sql(include_str!("words.sql")).execute(database).await.unwrap();
    sqlx::raw_sql("vacuum analyze").execute(database).await.unwrap();
    let album = admin.all("/v1/albums").await.remove(0);
    let search = format!("/v1/albums/{}/search", album["id"].as_str().unwrap());

    // The scenes' sentences serve as queries, since their embeddings are at hand for the exact search.
    let sentences: Vec<String> =
        sqlx::query_scalar("select sentence from prompts order by md5(sentence) limit 60")
            .fetch_all(database)
            .await
            .unwrap();
    let mut answers = Vec::new();
    for (before, after) in [("", ""), ("Hana and ", ""), ("Hana and ", " in Kyoto 2019")] {
        let mut times = Vec::new();
        for sentence in &sentences {
            let (began, text) = (Instant::now(), format!("{before}{sentence}{after}"));
            let page =
                Answer::of(admin.request(Method::GET, &search).query(&[("text", text)])).await.expect(200);
            times.push(began.elapsed().as_secs_f64() * 1e3);
            answers.push(page["items"].as_array().unwrap().clone());
        }
        times.sort_by(f64::total_cmp);
        let [median, p95] = [times.len() / 2, times.len() * 95 / 100 - 1].map(|place| times[place]);
        println!("{} searches of \"{before}…{after}\": median {median:.0} ms, p95 {p95:.0} ms", times.len());
    }
    let (mut found, mut wanted) = (0, 0);
    for (sentence, items) in sentences.iter().zip(answers) {
        let exact = sqlx::query_scalar(
            "select medium_id::text from published_scenes
             order by embedding <#> (select embedding::halfvec from prompts where sentence = $1) limit $2",
        );
        let top = &items[..items.len().min(TOP)];
        let exact: Vec<String> =
            exact.bind(sentence).bind(top.len() as i64).fetch_all(database).await.unwrap();
        found += exact.iter().filter(|id| top.iter().any(|item| item["id"] == **id)).count();
        wanted += exact.len();
    }
    println!("The first kind found {found} of the exact {wanted} best");
    for part in [Part::GpuWorker, Part::Api] {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", deployment.service(part).id().unwrap()));
        let peak =
            status.unwrap().lines().find_map(|line| Some(line.strip_prefix("VmHWM:")?.trim().to_owned()));
        println!("{part:?}: at most {} in memory", peak.unwrap());
    }
}
