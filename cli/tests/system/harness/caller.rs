//! The API as an application calls it, with plain JSON.

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{eventually, http};

#[derive(Clone)]
pub struct Caller {
    http: reqwest::Client,
    pub base: String,
    key: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

impl Answer {
    pub async fn of(request: RequestBuilder) -> Self {
        Self::try_of(request).await.unwrap()
    }

    pub async fn try_of(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            bytes: response.bytes().await?,
        })
    }

    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&self.bytes));
        if status >= 400 {
            assert_eq!(self.headers["content-type"], "application/problem+json");
        }
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }
}

impl Caller {
    pub fn new(base: &str, key: &str) -> Self {
        Self { http: http(), base: base.trim_end_matches('/').to_owned(), key: key.to_owned() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.base)).bearer_auth(&self.key)
    }

    pub async fn is_up(&self) -> bool {
        self.request(Method::GET, "/health").send().await.is_ok()
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::of(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::of(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        Answer::of(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::of(self.request(Method::DELETE, path)).await
    }

    /// The new album's path.
    pub async fn new_album(&self) -> String {
        let album = self.post("/v1/albums", json!({"timezone": "Asia/Tokyo"})).await.expect(201);
        format!("/v1/albums/{}", album["id"].as_str().unwrap())
    }

    pub async fn with_new_key(&self, album: &str, access: &str) -> Self {
        self.with_key(album, json!({"access": access})).await
    }

    pub async fn with_key(&self, album: &str, wanted: Value) -> Self {
        let key = self.post(&format!("{album}/keys"), wanted).await.expect(201);
        Self::new(&self.base, key["secret"].as_str().unwrap())
    }

    pub async fn send(&self, album: &str, query: &[(&str, &str)], bytes: &[u8]) -> Answer {
        Answer::of(self.request(Method::POST, &format!("{album}/uploads")).query(query).body(bytes.to_vec()))
            .await
    }

    /// The medium's path.
    pub async fn upload(&self, album: &str, name: &str, bytes: &[u8]) -> String {
        Self::medium_of(album, &self.send(album, &[("name", name)], bytes).await)
    }

    #[track_caller]
    pub fn medium_of(album: &str, accepted: &Answer) -> String {
        format!("{album}/media/{}", accepted.expect(202)["medium_id"].as_str().unwrap())
    }

    /// The record once it is no longer pending.
    pub async fn settled(&self, medium: &str) -> Value {
        let settled = async || {
            Some(self.get(&format!("{medium}?wait=10")).await.expect(200))
                .filter(|record| record["status"] != "pending")
        };
        eventually(medium, settled).await
    }

    /// Every item of a list, read in small pages.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let request =
                self.request(Method::GET, path).query(&[("limit", Some("3")), ("cursor", cursor.as_deref())]);
            let page = Answer::of(request).await.expect(200);
            let fresh = page["items"].as_array().unwrap();
            items.extend_from_slice(fresh);
            cursor = page["next"].as_str().map(str::to_owned);
            if cursor.is_none() || fresh.is_empty() {
                return items;
            }
        }
    }

    /// The types of one medium's changes, in order.
    pub async fn changes_of(&self, medium: &str) -> Vec<String> {
        let (album, id) = medium.split_once("/media/").unwrap();
        let changes = self.all(&format!("{album}/changes")).await;
        changes
            .iter()
            .filter(|change| change["medium_id"] == id)
            .map(|change| change["type"].as_str().unwrap().to_owned())
            .collect()
    }
}
