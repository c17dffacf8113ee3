//! One album, as its family uses it.

use serde_json::{Value, json};

use super::media::{marked, sample};
use super::{Caller, eventually};

pub struct Album<'a> {
    admin: &'a Caller,
    pub path: String,
}

impl<'a> Album<'a> {
    pub async fn new(admin: &'a Caller) -> Self {
        Self { admin, path: admin.new_album().await }
    }

    /// A sample, taken on a day such as `20240503`. Returns the medium's path.
    pub async fn add(&self, name: &str, day: &str) -> String {
        self.add_bytes(&format!("IMG_{day}_120000.jpg"), &marked(&sample(name), day)).await
    }

    pub async fn add_bytes(&self, name: &str, bytes: &[u8]) -> String {
        let medium = self.admin.upload(&self.path, name, bytes).await;
        self.admin.settled(&medium).await;
        medium
    }

    pub async fn regroup(&self) {
        let path = format!("{}/regroup?wait=30", self.path);
        eventually("people to settle", async || {
            (self.admin.post(&path, json!({})).await.expect(200)["settled"] == true).then_some(())
        })
        .await;
    }

    pub async fn who(&self, medium: &str) -> Value {
        self.admin.get(medium).await.expect(200)["faces"][0]["person"].clone()
    }

    pub fn person(&self, id: &Value) -> String {
        format!("{}/people/{}", self.path, id.as_str().unwrap())
    }

    /// The paths of what a search finds, read in small pages.
    pub async fn search(&self, query: &str) -> Vec<String> {
        let found = self.admin.all(&format!("{}/search?{query}", self.path)).await;
        found.iter().map(|record| format!("{}/media/{}", self.path, record["id"].as_str().unwrap())).collect()
    }
}

pub fn id_of(medium: &str) -> &str {
    medium.rsplit('/').next().unwrap()
}
