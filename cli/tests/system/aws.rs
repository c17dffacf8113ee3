//! S3's rarer answers, from a stand-in on loopback that gives them as AWS documents them.

use std::sync::{Arc, Mutex};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use md5::{Digest, Md5};
use mekiki_store::Store;
use mekiki_store::objects::{ObjectError, Objects};
use serde_json::json;

use crate::harness::garage::{KEY_ID, SECRET, objects_at};
use crate::harness::media::sample;
use crate::harness::{Answer, Deployment, Stored, http, mekiki};

/// The bucket's name says how it answers.
struct StandIn {
    endpoint: String,
    /// Each request's method, address and authorisation.
    seen: Arc<Mutex<Vec<String>>>,
}

impl StandIn {
    async fn start() -> Self {
        let (listener, seen) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&seen));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { endpoint, seen }
    }

    async fn objects(&self, bucket: &str) -> Objects {
        objects_at(&self.endpoint, bucket, "mekiki").await
    }

    fn count(&self, parts: &[&str]) -> usize {
        self.seen.lock().unwrap().iter().filter(|line| parts.iter().all(|part| line.contains(part))).count()
    }

    /// What `doctor` says of S3. Its other services lead to the stand-in too.
    async fn doctor(&self, bucket: &str, settings: &[(&str, &str)], profile: &str) -> String {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config"), format!("[default]\n{profile}")).unwrap();
        let mut doctor = mekiki(home.path());
        doctor.arg("doctor").env("HOME", home.path()).env("AWS_CONFIG_FILE", home.path().join("config"));
        doctor.env("MEKIKI_TEMPORAL_ADDRESS", &self.endpoint).env("MEKIKI_S3_ENDPOINT", &self.endpoint);
        doctor
            .env("MEKIKI_S3_BUCKET", bucket)
            .env("MEKIKI_DEVICE", "cpu")
            .env("NO_PROXY", "")
            .env("no_proxy", "");
        let printed =
            String::from_utf8(doctor.envs(settings.iter().copied()).output().await.unwrap().stdout).unwrap();
        printed.lines().find(|line| line.contains(" S3 ")).unwrap_or_else(|| panic!("{printed}")).to_owned()
    }
}

async fn answer(
    State(seen): State<Arc<Mutex<Vec<String>>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    seen.lock().unwrap().push(format!("{method} {uri} {}", header("authorization")));
    // The server leaves the body out of the answer to a HEAD, as S3 does.
    let error = |status: u16, code: &str| {
        let body = format!("<Error><Code>{code}</Code><Message>about the key secret.jpg</Message></Error>");
        (StatusCode::from_u16(status).unwrap(), body).into_response()
    };
    let (bucket, query) = (uri.path().split('/').nth(1).unwrap_or_default(), uri.query().unwrap_or_default());
    match (bucket, method.as_str()) {
        ("abroad", _) if !header("authorization").contains("/eu-west-1/s3/") => {
            ([("x-amz-bucket-region", "eu-west-1")], error(301, "PermanentRedirect")).into_response()
        }
        ("nowhere", _) => error(301, "PermanentRedirect"),
        ("own-cipher", _) => error(400, "InvalidRequest"),
        ("denied", _) => error(403, "AccessDenied"),
        ("skewed", _) => error(403, "RequestTimeTooSkewed"),
        ("revoked", _) => error(403, "InvalidAccessKeyId"),
        ("expired", _) => error(400, "ExpiredToken"),
        ("absent", _) => error(404, "NoSuchBucket"),
        ("glacier", "GET") => error(403, "InvalidObjectState"),
        ("locked", "PUT") if header("content-md5").is_empty() => error(400, "InvalidRequest"),
        ("locked", "PUT") if header("content-md5") != BASE64.encode(Md5::digest(&body)) => {
            error(400, "BadDigest")
        }
        (_, "POST") if query.starts_with("uploads") => {
            "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>"
                .into_response()
        }
        (_, "POST") => "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>".into_response(),
        (_, "DELETE") if uri.path().contains("held") => error(403, "AccessDenied"),
        (_, "DELETE") => StatusCode::NO_CONTENT.into_response(),
        (_, "GET") if query.contains("list-type") => {
            let entry = |name: String| {
                format!(
                    "<Contents><Key>mekiki/folder/{name}</Key><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
                )
            };
            let names = ["held".to_owned()].into_iter().chain((0..40).map(|index| format!("free-{index}")));
            format!("<ListBucketResult>{}</ListBucketResult>", String::from_iter(names.map(entry)))
                .into_response()
        }
        (_, "CONNECT") => StatusCode::BAD_GATEWAY.into_response(),
        (_, "PUT") => [("etag", "\"1\"")].into_response(),
        _ => ([("etag", "\"1\"")], "bytes").into_response(),
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_source_in_another_region_is_read_there() {
    let s3 = StandIn::start().await;
    let (place, size) = s3.objects("own").await.s3().unwrap().describe("abroad", "a.jpg").await.unwrap();
    // As a worker would, which has not seen the bucket yet.
    let objects = s3.objects("own").await;
    for _ in 0..2 {
        let bytes: Vec<Bytes> = objects.read(&place, None).await.unwrap().try_collect().await.unwrap();
        assert_eq!((bytes.concat(), size), (b"bytes".to_vec(), 5));
    }
    assert_eq!(s3.count(&["GET"]), 3, "the region is remembered");
    let own = s3.objects("abroad").await.ping().await.unwrap_err();
    assert!(own.is_outage() && own.to_string().contains("eu-west-1"), "{own}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_objects_own_trouble_is_told_from_an_outage() {
    let s3 = StandIn::start().await;
    let objects = s3.objects("own").await;
    let fault = async |bucket: &str| objects.s3().unwrap().describe(bucket, "secret.jpg").await.unwrap_err();
    assert!(matches!(fault("denied").await, ObjectError::Denied));
    for (bucket, code, is_outage) in [
        ("nowhere", "PermanentRedirect", false),
        ("own-cipher", "InvalidRequest", false),
        ("skewed", "RequestTimeTooSkewed", true),
        ("revoked", "InvalidAccessKeyId", true),
        ("expired", "ExpiredToken", true),
    ] {
        let error = fault(bucket).await;
        let text = error.to_string();
        assert!(
            error.is_outage() == is_outage && text.contains(code) && !text.contains("secret"),
            "{bucket}: {text}"
        );
    }

    let (archived, _) = objects.s3().unwrap().describe("glacier", "a.jpg").await.unwrap();
    for error in
        [objects.open(&archived).await.unwrap_err(), s3.objects("glacier").await.get("a").await.unwrap_err()]
    {
        assert!(matches!(error, ObjectError::Archived) && !error.is_outage(), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bucket_with_object_lock_takes_every_write() {
    let s3 = StandIn::start().await;
    let objects = s3.objects("locked").await;
    objects.put("marker", Bytes::new()).await.unwrap();
    objects.put("small", "bytes".into()).await.unwrap();
    let large = futures::stream::iter((0..9).map(|chunk| Ok(Bytes::from(vec![chunk; 1 << 20]))));
    objects.put_stream("large", large).await.unwrap();
    assert_eq!(s3.count(&["PUT", "partNumber"]), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_path_that_cannot_be_deleted_holds_up_no_other() {
    let (s3, stored) = (StandIn::start().await, Stored::start().await);
    let store = Store::new(stored.database.clone(), s3.objects("own").await);
    let trash = sqlx::raw_sql(
        "insert into trash (path, due_at, last_pass_at) select unnest('{held,folder/}'::text[]), now() - interval '1 hour', now();
         insert into trash (path, last_pass_at) select 'free-' || n, now() from generate_series(1, 600) n",
    );
    trash.execute(&stored.database).await.unwrap();
    assert!(store.empty_trash().await.unwrap_err().to_string().contains("AccessDenied"));
    let left = sqlx::query_scalar("select path from trash where due_at > now() order by path");
    let left: Vec<String> = left.fetch_all(&stored.database).await.unwrap();
    assert_eq!((left, s3.count(&["DELETE", "free-"])), (vec!["folder/".into(), "held".into()], 640));
}

fn credential_process(expires: Timestamp) -> String {
    let credentials =
        json!({"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET, "Expiration": expires});
    format!("credential_process = echo '{credentials}'\n")
}

#[tokio::test(flavor = "multi_thread")]
async fn doctor_names_a_missing_bucket_and_the_sdks_usual_ways_work() {
    let s3 = StandIn::start().await;
    let process = credential_process(Timestamp::now() + SignedDuration::from_hours(1));
    let said = s3.doctor("absent", &[], &process).await;
    assert!(said.contains("the bucket does not exist") && s3.count(&["/absent/", KEY_ID]) == 1, "{said}");

    // Nobody has signed in, so this ends before any call.
    let sso = "sso_start_url = https://sso.invalid\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = r\n";
    let said = s3.doctor("own", &[], sso).await;
    assert!(said.contains(".aws/sso/cache"), "{said}");

    let https = s3.endpoint.replace("http:", "https:");
    s3.doctor("own", &[("MEKIKI_S3_ENDPOINT", &https), ("HTTPS_PROXY", &s3.endpoint)], &process).await;
    assert!(s3.count(&["CONNECT", https.trim_start_matches("https://")]) > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_presigned_address_ends_with_its_credentials_and_may_carry_a_checksum() {
    let (config, end) =
        (tempfile::NamedTempFile::new().unwrap(), Timestamp::now() + SignedDuration::from_mins(20));
    std::fs::write(&config, format!("[default]\n{}", credential_process(end))).unwrap();
    let profile = [
        ("AWS_CONFIG_FILE", config.path().to_str().unwrap()),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_SECRET_ACCESS_KEY", ""),
    ];
    let (deployment, cat) = (Deployment::start(&profile).await, sample("cat"));
    let path = format!("{}/presigned-uploads", deployment.admin.new_album().await);
    deployment.admin.post(&path, json!({"size": 1, "content_md5": "no digest"})).await.expect(400);
    let md5 = BASE64.encode(Md5::digest(&cat));
    let put = deployment.admin.post(&path, json!({"size": cat.len(), "content_md5": md5})).await.expect(201);

    let url: reqwest::Url = put["url"].as_str().unwrap().parse().unwrap();
    let signed = |name: &str| url.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned();
    let stated: Timestamp = put["expires_at"].as_str().unwrap().parse().unwrap();
    let lifetime = SignedDuration::from_secs(signed("X-Amz-Expires").parse().unwrap());
    assert_eq!(signed("X-Amz-Date").parse::<Timestamp>().unwrap() + lifetime, stated);
    assert!(stated <= end && end.duration_since(stated).as_secs() < 3, "{stated} against {end}");

    assert_eq!(put["headers"]["content-md5"], md5);
    Answer::of(http().put(url).header("content-md5", md5).body(cat)).await.expect(200);
    let complete = format!("{path}/{}/complete", put["id"].as_str().unwrap());
    deployment.admin.post(&complete, json!({})).await.expect(202);
}
