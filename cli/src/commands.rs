//! One module for each command, or family of commands.

pub mod albums;
pub mod analyze;
pub mod bench;
pub mod correct;
pub mod doctor;
pub mod export;
pub mod failures;
pub mod keepsakes;
pub mod keys;
pub mod mark;
pub mod models;
pub mod people;
pub mod pipeline;
pub mod roles;
pub mod search;
pub mod status;
pub mod tasks;
pub mod trace;
pub mod up;

use clap::Args;
use mekiki_domain::album::DEFAULT_ALBUM;

use crate::client::Client;

#[derive(Args)]
struct AlbumName {
    /// The album's name, external id or id
    #[arg(long, default_value = DEFAULT_ALBUM, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    album: String,
}

#[derive(Args)]
struct Operator {
    /// Who is doing this, for the log
    #[arg(
        long,
        env = "USER",
        default_value = "admin",
        global = true,
        hide_env_values = true,
        value_name = "NAME"
    )]
    by: String,
}

impl AlbumName {
    /// Its address in the API.
    async fn path(&self, client: &Client) -> anyhow::Result<String> {
        Ok(format!("/v1/albums/{}", client.album(&self.album).await?.id))
    }
}

/// An enum's variant, by the name that the API gives it.
fn variant<T: serde::de::DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}
