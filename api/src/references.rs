//! Uploads whose bytes stay where they are, and recognising files that were added before.

use std::collections::BTreeMap;
use std::io;

use axum::Json;
use axum::extract::{Query, State};
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::upload::{FolderCheck, Place, Upload, fingerprint};
use mekiki_store::objects::{ObjectError, describe_local_file};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Administered, Caller, Writable};
use crate::body::check_size;
use crate::problem::{Problem, check_text};
use crate::uploads::{Accepted, UploadOptions};
use crate::{App, Context};

pub const LARGEST_LOOKUP: usize = 1000;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(register_object))
        .routes(routes!(register_file))
        .routes(routes!(look_up))
        .routes(routes!(check_folders))
}

impl Context {
    fn check_local_files(&self) -> Result<(), Problem> {
        let refusal = || Problem::forbidden("only the embedded stack references local files");
        self.config.local_files.then_some(()).ok_or_else(refusal)
    }

    pub(crate) fn check_source(&self, bucket: &str, key: &str) -> Result<(), Problem> {
        let is_own = self.store.objects.s3()?.own_folder().contains(bucket, key);
        match !is_own && self.config.sources.iter().any(|source| source.contains(bucket, key)) {
            true => Ok(()),
            false => Err(Problem::forbidden("the object is in none of the sources that the operator lists")),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct S3Object {
    bucket: String,
    key: String,
}

/// Register an object that is already in S3. mekiki never changes or deletes it.
///
/// It must lie in one of the operator's sources and, for an album's key, in the album's `source_folder`.
#[utoipa::path(post, path = "/v1/albums/{album}/objects", params(("album" = AlbumId, Path), UploadOptions),
    responses((status = ACCEPTED, body = Upload)))]
async fn register_object(
    State(app): State<App>,
    caller: Caller,
    Writable(album): Writable,
    Query(options): Query<UploadOptions>,
    Json(S3Object { bucket, key }): Json<S3Object>,
) -> Result<Accepted, Problem> {
    check_text("key", Some(&key))?;
    app.check_source(&bucket, &key)?;
    if caller != Caller::Admin && !album.source_folder.as_ref().is_some_and(|own| own.contains(&bucket, &key))
    {
        return Err(Problem::forbidden("the object is not in this album's source_folder"));
    }
    let (place, size) = app.store.objects.s3()?.describe(&bucket, &key).await?;
    register(&app, caller, &album, options, &key, place, size).await
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LocalFile {
    /// Absolute.
    pub path: String,
}

/// Register a file on the embedded stack's machine, in place. Needs the admin key.
#[utoipa::path(post, path = "/v1/albums/{album}/files", params(("album" = AlbumId, Path), UploadOptions),
    responses((status = ACCEPTED, body = Upload)))]
async fn register_file(
    State(app): State<App>,
    Administered(album): Administered,
    Query(mut options): Query<UploadOptions>,
    Json(LocalFile { path }): Json<LocalFile>,
) -> Result<Accepted, Problem> {
    app.check_local_files()?;
    let metadata = tokio::fs::metadata(&path).await.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ObjectError::Missing.into(),
        _ => Problem::invalid(error),
    })?;
    if !path.starts_with('/') || !metadata.is_file() {
        return Err(Problem::invalid("path must be the absolute path of an ordinary file"));
    }
    let place = describe_local_file(&path, &metadata);
    if let Place::File { modified, .. } = place {
        options.modified.get_or_insert(modified);
    }
    register(&app, Caller::Admin, &album, options, &path, place, metadata.len()).await
}

async fn register(
    app: &App,
    caller: Caller,
    album: &Album,
    mut options: UploadOptions,
    path: &str,
    place: Place,
    size: u64,
) -> Result<Accepted, Problem> {
    options.name = options.name.or_else(|| path.rsplit('/').next().map(str::to_owned));
    options.fingerprint = Some(fingerprint(&place, options.sidecar_time, &options.known()?));
    check_size(size)?;
    app.check(caller, &options).await?;
    app.accept(album.id, options.describe(place, size)?).await
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    /// 1,000 at most. The SHA-256 of a file serves as one too.
    pub fingerprints: Vec<String>,
}

/// Each fingerprint that the album knows, with its medium, or null where that was deleted.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(value_type = Object)]
pub struct Known(pub BTreeMap<String, Option<MediumId>>);

/// Find out which files were added before, so that an import need not read them again.
#[utoipa::path(post, path = "/v1/albums/{album}/lookup", params(("album" = AlbumId, Path)),
    responses((status = OK, body = Known)))]
async fn look_up(
    State(app): State<App>,
    Writable(album): Writable,
    Json(Lookup { fingerprints }): Json<Lookup>,
) -> Result<Json<Known>, Problem> {
    if fingerprints.len() > LARGEST_LOOKUP {
        return Err(Problem::too_large(format!("a lookup takes {LARGEST_LOOKUP} fingerprints at most")));
    }
    fingerprints.iter().try_for_each(|fingerprint| check_text("a fingerprint", Some(fingerprint)))?;
    Ok(Json(Known(app.store.known_files(album.id, &fingerprints).await?)))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckFolders {
    /// Absolute paths. Each stands for all that lies below it.
    pub folders: Vec<String>,
    /// Changes no medium.
    #[serde(default)]
    pub dry_run: bool,
}

/// Look for the referenced files of these folders, and set or clear `missing` on their media. Needs the admin key.
#[utoipa::path(post, path = "/v1/albums/{album}/folder-checks", params(("album" = AlbumId, Path)),
    responses((status = OK, body = FolderCheck)))]
async fn check_folders(
    State(app): State<App>,
    Administered(album): Administered,
    Json(CheckFolders { folders, dry_run }): Json<CheckFolders>,
) -> Result<Json<FolderCheck>, Problem> {
    app.check_local_files()?;
    if folders.iter().any(|folder| !folder.starts_with('/') || folder.contains('\0')) {
        return Err(Problem::invalid("each folder must be an absolute path"));
    }
    Ok(Json(app.store.check_folders(album.id, &folders, !dry_run).await?))
}
