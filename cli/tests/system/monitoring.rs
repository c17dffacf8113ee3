//! What an operator sees: the status, the metrics, readiness and the doctor.

use serde_json::{Value, json};

use crate::harness::media::{random_crops, sample};
use crate::harness::{Album, Answer, Deployment, LITE, Part, eventually, http, mekiki};

/// Just enough for a day to be judged.
const PHOTOS: usize = 32;
const ROLES: [Part; 3] = [Part::Api, Part::CpuWorker, Part::GpuWorker];

async fn probe(deployment: &Deployment, role: Part, path: &str) -> Answer {
    Answer::of(http().get(format!("http://{}{path}", deployment.metrics[&role]))).await
}

async fn status(deployment: &Deployment) -> Value {
    deployment.admin.get("/v1/status").await.expect(200)
}

/// Today's alerts, once today has these photos.
async fn alerts_after(deployment: &Deployment, album: &Album<'_>, photos: Vec<Vec<u8>>) -> Vec<String> {
    futures::future::join_all(photos.iter().map(|jpeg| album.add_bytes("a.jpg", jpeg))).await;
    let counted =
        async || Some(status(deployment).await["drift"][0].clone()).filter(|drift| drift["photos"] == PHOTOS);
    let drift = eventually("the workers' tallies", counted).await;
    drift["shifts"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|shift| Some(shift["alert"].as_str()?.to_owned()))
        .collect()
}

async fn move_today_back(deployment: &Deployment, days: i32) {
    let back = "update rollups set at = at - make_interval(days => $1) where daily and at > now() - interval '1 day'";
    sqlx::query(back).bind(days).execute(&deployment.database).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_is_raised_by_spoiled_photos_alone_and_every_named_metric_is_exported() {
    let prices = [("MEKIKI_PRICE_MILLION_ACTIONS", "1000000"), ("MEKIKI_PRICE_OBJECTS_GB_MONTH", "1000")];
    let deployment = Deployment::start(&prices).await;
    let album = Album::new(&deployment.admin).await;
    album.add_bytes("broken.jpg", &sample("cat")[..100]).await;
    let usual = random_crops(PHOTOS, 1, "null");
    let uploaded_bytes: usize = usual.iter().map(Vec::len).sum();
    assert_eq!(alerts_after(&deployment, &album, usual).await, [""; 0]);
    the_figures_are_those_of_the_work_done(&deployment, uploaded_bytes + 100).await;

    move_today_back(&deployment, 3).await;
    assert_eq!(alerts_after(&deployment, &album, random_crops(PHOTOS, 2, "null")).await, [""; 0]);
    assert!(
        status(&deployment).await["drift"][0]["shifts"].as_array().unwrap().len() >= 6,
        "they were judged"
    );
    move_today_back(&deployment, 2).await;
    for (spoiling, measure, out_of_sight) in
        [("lutrgb=val/4:val/4:val/4", "exposure", 20), ("gblur=4", "sharpness", 21)]
    {
        let alerts =
            alerts_after(&deployment, &album, random_crops(PHOTOS, out_of_sight as u64, spoiling)).await;
        assert!(alerts.iter().any(|alert| alert.starts_with(&format!("{measure} moved"))), "{alerts:?}");
        let printed = deployment.command().arg("status").output().await.unwrap().stdout;
        assert!(String::from_utf8(printed).unwrap().contains(&alerts[0]));
        let alarm = format!(r#"mekiki_drift_alert{{pipeline="lite-2",measure="{measure}"}} 1"#);
        let exported = all_metrics(&deployment).await;
        assert!(exported.contains(&alarm), "{exported}");
        for name in crate::alerts::metrics_named() {
            let is_sample =
                |line: &str| line.strip_prefix(&name).is_some_and(|rest| rest.starts_with([' ', '{']));
            assert!(exported.lines().any(is_sample), "{name} is not exported");
        }
        let mut words = exported.split(|c: char| !c.is_ascii_hexdigit() && c != '-');
        assert_eq!(
            words.find(|word| word.parse::<mekiki_domain::ids::AlbumId>().is_ok() && word.len() == 36),
            None
        );
        move_today_back(&deployment, out_of_sight).await;
    }
    let history = deployment.admin.get("/v1/status/history").await.expect(200);
    assert_eq!(history["drift"].as_array().unwrap().len(), 4);
    let points = history["points"].as_array().unwrap();
    assert_eq!(
        points.iter().map(|point| point["latency"]["count"].as_u64().unwrap()).sum::<u64>(),
        4 * PHOTOS as u64
    );
}

async fn all_metrics(deployment: &Deployment) -> String {
    let mut text = String::new();
    for role in ROLES {
        text += str::from_utf8(&probe(deployment, role, "/metrics").await.bytes).unwrap();
    }
    text
}

async fn the_figures_are_those_of_the_work_done(deployment: &Deployment, uploaded_bytes: usize) {
    let named = |list: &Value, key: &str, name: &str| {
        list.as_array().unwrap().iter().find(|it| it[key] == name).cloned()
    };
    let is_whole = |status: &Value| {
        let has_run =
            |step| named(&status["steps"], "name", step).is_some_and(|step| step["time"]["count"] == PHOTOS);
        ["faces", "pose", "scene", "best_shot"].into_iter().all(has_run)
    };
    let whole = async || {
        let printed = deployment.command().args(["status", "--json"]).output().await.unwrap().stdout;
        Some(serde_json::from_slice::<Value>(&printed).unwrap()).filter(is_whole)
    };
    let status = eventually("every worker's tallies", whole).await;
    assert_eq!(status["media"], json!({"analyzed": PHOTOS, "rejected": 1}));
    assert_eq!((&status["latency"]["count"], &status["error_rate"]), (&json!(PHOTOS), &json!(1.0 / 33.0)));
    assert_eq!(status["oldest_unfinished_seconds"], Value::Null);
    let gpu = named(&status["queues"], "name", "gpu").unwrap();
    assert_eq!((&gpu["wait"]["count"], &gpu["now"]["workers"]), (&json!(PHOTOS), &json!(1)));
    let cost = |step, part: &str| {
        named(&status["cost"]["lines"], "step", step).unwrap()[part].as_f64().unwrap() * 33e-6
    };
    assert!((cost("upload", "storage") * 1e6 - uploaded_bytes as f64).abs() < 1.0);
    assert!(cost("faces", "temporal").round() >= PHOTOS as f64 && cost("pose", "workers") > 0.0);
    let per_second =
        status["steps"].as_array().unwrap().iter().map(|step| step["per_second"].as_f64().unwrap());
    assert!(
        per_second.fold(0.0, f64::max) > PHOTOS as f64 / 1800.0,
        "the hour before the start does not count"
    );
    assert!(status["cost_per_million"].as_f64().unwrap() > 3e6, "a photo takes three actions or more");
}

#[tokio::test(flavor = "multi_thread")]
async fn readiness_and_the_doctor_name_what_is_down() {
    let mut deployment = Deployment::as_shipped(&[LITE]).await;
    let album = deployment.admin.new_album().await;
    deployment.admin.settled(&deployment.admin.upload(&album, "first.jpg", &sample("rocket")).await).await;
    deployment.kill(Part::GpuWorker).await;
    deployment.admin.upload(&album, "waits.jpg", &sample("cat")).await;
    let is_waiting =
        async || Some(status(&deployment).await).filter(|it| it["queues"][1]["now"]["backlog"] == 1);
    let waiting = eventually("a backlog", is_waiting).await;
    assert_eq!(
        (&waiting["queues"][1]["name"], &waiting["backlog"]["unfinished"]["upload"]["count"]),
        (&json!("gpu"), &json!(1))
    );
    assert!(waiting["oldest_unfinished_seconds"].as_f64().unwrap() > 0.0);

    let outages = [
        (Part::Postgres, "postgres", "Postgres"),
        (Part::Temporal, "temporal", "Temporal"),
        (Part::S3, "objects", "S3"),
    ];
    for (part, name, doctors_name) in outages {
        eventually("readiness", async || (deployment.admin.get("/ready").await.status == 200).then_some(()))
            .await;
        deployment.kill(part).await;
        let mut expected = json!({"postgres": "up", "temporal": "up", "objects": "up"});
        expected[name] = json!("down");
        for role in [Part::Api, Part::CpuWorker] {
            let names_it = async || {
                let answer = probe(&deployment, role, "/ready").await;
                (answer.status == 503 && serde_json::from_slice::<Value>(&answer.bytes).unwrap() == expected)
                    .then_some(())
            };
            eventually(name, names_it).await;
            assert_eq!(probe(&deployment, role, "/live").await.status, 200);
            assert_eq!(probe(&deployment, role, &format!("/ready?without={name}")).await.status, 200);
            let metrics = probe(&deployment, role, "/metrics").await.bytes;
            assert!(
                String::from_utf8_lossy(&metrics)
                    .contains(&format!(r#"mekiki_dependency_up{{dependency="{name}"}} 0"#))
            );
        }
        let doctor = deployment.role_command().arg("doctor").output().await.unwrap();
        let report = String::from_utf8(doctor.stdout).unwrap();
        let faults = Vec::from_iter(
            report.lines().filter_map(|line| line.strip_prefix("FAIL")?.split_whitespace().next()),
        );
        assert_eq!((doctor.status.code(), faults), (Some(1), vec![doctors_name]), "{report}");
        deployment.revive(part).await;
    }
}

#[tokio::test]
async fn the_doctor_finds_the_environment_without_path_and_says_how_to_mend_a_fault() {
    let folder = tempfile::tempdir().unwrap();
    let doctor = async |settings: &[(&str, &str)]| {
        let mut command = mekiki(&folder.path().join("data"));
        let output =
            command.arg("doctor").env("PATH", "").envs(settings.iter().copied()).output().await.unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let (code, report) = doctor(&[]).await;
    assert!(
        code == Some(0) && report.contains("ok    pgvector") && report.contains("ok    models"),
        "{report}"
    );
    let (code, report) = doctor(&[("MEKIKI_DEVICE", "openvino")]).await;
    assert!(code == Some(0) && report.contains("ok    runtime       OpenVINO on the CPU"), "{report}");
    let (code, report) = doctor(&[("ORT_DYLIB_PATH", "/no/such/library.so")]).await;
    assert!(
        code == Some(1) && report.contains("FAIL  runtime") && report.contains("To fix: install"),
        "{report}"
    );

    let script = mekiki(folder.path()).args(["completions", "bash"]).output().await.unwrap().stdout;
    let complete = "; COMP_WORDS=(mekiki photob) COMP_CWORD=1; _mekiki mekiki photob mekiki; echo $COMPREPLY";
    std::fs::write(folder.path().join("complete"), [script.trim_ascii_end(), complete.as_bytes()].concat())
        .unwrap();
    let completed = std::process::Command::new("bash").arg(folder.path().join("complete")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "photobook\n");
}
