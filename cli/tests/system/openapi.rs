//! The OpenAPI document, as a validator and a generated client take it.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::checkout::{self, items, output_of};
use crate::harness::media::sample_path;
use crate::harness::{Answer, Caller, Deployment, http};

#[tokio::test(flavor = "multi_thread")]
async fn the_document_is_valid_and_a_client_generated_from_it_works() {
    let deployment = Deployment::shared().await;
    let (admin, folder) = (&deployment.admin, deployment.folder.path());
    let without_key = async |path| Answer::of(http().get(format!("{}{path}", admin.base))).await;
    assert!(String::from_utf8_lossy(&without_key("/docs").await.bytes).contains("reference.js"));
    let document = without_key("/openapi.json").await.expect(200);
    the_pages_copy_is_up_to_date(&document);
    assert!(document["webhooks"]["event"]["post"]["requestBody"].is_object());
    std::fs::write(folder.join("openapi.json"), document.to_string()).unwrap();
    output_of(Command::new("openapi-spec-validator").arg("openapi.json").current_dir(folder));
    let generate = ["generate", "--path", "openapi.json", "--meta", "none", "--fail-on-warning"];
    output_of(Command::new("openapi-python-client").args(generate).current_dir(folder));

    admin.post("/v1/albums", json!({"external_id": "family-1"})).await.expect(201);
    let key = admin.post("/v1/albums/ext:family-1/keys", json!({"access": "write"})).await.expect(201);
    let mut example = Command::new("python");
    example
        .arg(checkout::path("examples/python-client/upload.py"))
        .args(["family-1", "photo/1"])
        .arg(sample_path("astronaut"));
    example
        .env("PYTHONPATH", folder)
        .env("MEKIKI_SERVER", &admin.base)
        .env("MEKIKI_KEY", key["secret"].as_str().unwrap());
    let printed = output_of(example.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1"));
    assert!(printed.starts_with("photo/1 is analyzed, with 1 faces"), "{printed}");

    every_route_refuses_a_parameter_that_it_does_not_know(admin, &document).await;
}

/// The page's types are generated from it, with no server and no build.
fn the_pages_copy_is_up_to_date(document: &Value) {
    let (copy, text) = ("api/web/openapi.json", in_lines(document, 3) + "\n");
    if std::env::var_os("MEKIKI_UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(checkout::path(copy), &text).unwrap();
    }
    assert!(
        checkout::read(copy) == text,
        "{copy} is stale: run `MEKIKI_UPDATE_SNAPSHOTS=1 ./dev test openapi`"
    );
}

/// At three levels each operation and each type has one line, so a diff names what has changed.
fn in_lines(value: &Value, levels: usize) -> String {
    let Some(fields) = value.as_object().filter(|_| levels > 0) else { return value.to_string() };
    let lines =
        fields.iter().map(|(name, field)| format!("{}: {}", json!(name), in_lines(field, levels - 1)));
    format!("{{\n  {}\n}}", Vec::from_iter(lines).join(",\n").replace('\n', "\n  "))
}

async fn every_route_refuses_a_parameter_that_it_does_not_know(admin: &Caller, document: &Value) {
    for (template, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let request = admin
                .request(method.to_uppercase().parse::<Method>().unwrap(), &format!("{template}?colour=red"));
            let problem = Answer::of(request).await.expect(400);
            assert!(problem["detail"].as_str().unwrap().contains("colour"), "{method} {template}: {problem}");
            // One that is wrongly described as part of the path would be refused in the query.
            for parameter in items(&operation["parameters"]).filter(|it| it["in"] != "query") {
                assert!(
                    template.contains(&format!("{{{}}}", parameter["name"].as_str().unwrap())),
                    "{template}: {parameter}"
                );
            }
        }
    }
}
