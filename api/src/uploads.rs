//! Uploads whose bytes mekiki stores: streamed through the API, or written straight to S3.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use jiff::Timestamp;
use mekiki_domain::access::AlbumView;
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::{AlbumId, UploadId};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::notes::{BEST_STARS, NamedFace, Notes, REJECTED_STARS};
use mekiki_domain::pipeline::BUILT_IN_PIPELINES;
use mekiki_domain::upload::{Place, Upload};
use mekiki_store::{Admission, NewUpload, Received, StoreError, layout};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Caller, Viewing, Writable};
use crate::body::{FileBytes, check_size, within_limits};
use crate::problem::{Problem, check_text};
use crate::{App, Context};

const PRESIGNED_LIFETIME: Duration = Duration::from_secs(3600);
/// The most that S3 takes in one request.
const LARGEST_PRESIGNED: u64 = 5 << 30;

pub(crate) type Accepted = (StatusCode, Json<Upload>);

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(upload, find_upload))
        .routes(routes!(get_upload, delete_upload))
        .routes(routes!(presign))
        .routes(routes!(complete_presigned))
}

/// What a caller may say about any upload.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct UploadOptions {
    /// The file's name, which may hold its date.
    pub name: Option<String>,
    /// The path of its folder, whose words a search finds.
    pub folder: Option<String>,
    /// Your own id, unique in the album. Sending it again with the same bytes returns the same upload.
    pub external_id: Option<String>,
    /// The file's modification time, in RFC 3339.
    pub modified: Option<Timestamp>,
    /// When it was taken according to a sidecar file, in RFC 3339. It counts where the file itself has no date.
    pub sidecar_time: Option<Timestamp>,
    /// When the family says that it was taken, which corrects the file's own date: `2024-05-03T14:52:07`, with or
    /// without an offset, or `2024-05-03`, `2024-05` or `2024`.
    pub known_time: Option<String>,
    /// Where they say that it was taken, which corrects the file's own position: `35.01,135.77` or `Kyoto, Japan`.
    pub known_place: Option<String>,
    /// How to turn a photo, as EXIF's value from 1 to 8, in place of the file's own. A repeat does not change it.
    pub orientation: Option<u8>,
    /// Hides the medium from the start. If a user has shown it again since such an upload, it stays shown.
    pub hidden: Option<bool>,
    /// Its title, description and keywords, whose words a search finds. The first 1,000 bytes count.
    pub caption: Option<String>,
    /// Marks it as a favourite, once.
    pub favorite: Option<bool>,
    /// From -1 to 5, as in XMP. With 5 it is a favourite and its burst's best shot, and with -1 the last choice for that.
    pub stars: Option<i8>,
    /// Up to 30 as JSON: `[{"name": "Hana", "box": [x, y, width, height]}]`, in shares of the picture before any turn.
    pub faces: Option<String>,
    /// Needs the admin key. By default, what the rollout gives the album.
    pub pipeline: Option<String>,
    /// Part of an import: it waits behind single uploads.
    pub bulk: Option<bool>,
    /// Whether a medium that was deleted comes back. By default it does for bytes, and not for references.
    pub restore_deleted: Option<bool>,
    /// Any token by which a lookup should recognise these bytes. References get theirs from the server.
    pub fingerprint: Option<String>,
}

impl Context {
    /// Refuses a wrong call before any bytes are taken.
    pub(crate) async fn check(&self, caller: Caller, options: &UploadOptions) -> Result<(), Problem> {
        if options.pipeline.is_some() && caller != Caller::Admin {
            return Err(Problem::forbidden("only the admin key may choose a pipeline"));
        }
        check_text("name", options.name.as_deref())?;
        check_text("folder", options.folder.as_deref())?;
        check_text("external_id", options.external_id.as_deref())?;
        check_text("fingerprint", options.fingerprint.as_deref())?;
        check_text("pipeline", options.pipeline.as_deref())?;
        options.known()?;
        if let Some(name) = options.pipeline.as_deref()
            && !BUILT_IN_PIPELINES.contains(&name)
            && self.store.pipeline(name).await?.is_none()
        {
            let detail =
                format!("there is no pipeline {name:?}; built in are {}", BUILT_IN_PIPELINES.join(", "));
            return Err(Problem::new(StatusCode::BAD_REQUEST, "unknown_pipeline", detail));
        }
        Ok(self.store.objects.check_room()?)
    }

    pub(crate) async fn accept(&self, album: AlbumId, new: NewUpload) -> Result<Accepted, Problem> {
        self.answer(self.store.admit(album, new).await).await
    }

    async fn accept_received(
        &self,
        album: AlbumId,
        id: UploadId,
        options: UploadOptions,
        received: Received,
    ) -> Result<Accepted, Problem> {
        let new = NewUpload {
            id,
            sha256: received.sha256.clone(),
            ..options.describe(received.place(), received.size)?
        };
        let admission = self.store.admit(album, new).await;
        if let Ok(Admission::Accepted { job: Some(job), .. }) = &admission {
            let labels = [("pipeline", job.pipeline.clone()), ("step", "upload".to_owned())];
            metrics::counter!(Measure::StoredBytes.name(), &labels).increment(received.size);
        }
        // A commit whose answer was lost may yet land, so then the bytes are left to the sweep.
        let in_doubt = admission.as_ref().is_err_and(StoreError::is_outage);
        let answer = self.answer(admission).await;
        if !in_doubt {
            self.store.settle(received, id).await?;
        }
        answer
    }

    async fn answer(&self, admission: Result<Admission, StoreError>) -> Result<Accepted, Problem> {
        let Admission::Accepted { upload, job } = admission? else {
            let detail = "this was deleted from the album; set restore_deleted to bring it back";
            return Err(Problem::new(StatusCode::GONE, "deleted", detail));
        };
        tracing::info!(medium = %upload.medium_id, upload = %upload.id, external_id = upload.external_id, "accepted");
        self.start(job).await;
        Ok((StatusCode::ACCEPTED, Json(upload)))
    }
}

impl UploadOptions {
    pub(crate) fn known(&self) -> Result<Known, Problem> {
        if self.orientation.is_some_and(|value| !(1..=8).contains(&value)) {
            return Err(Problem::invalid("orientation takes EXIF's values, from 1 to 8"));
        }
        if self.stars.is_some_and(|stars| !(REJECTED_STARS..=BEST_STARS).contains(&stars)) {
            return Err(Problem::invalid("stars takes -1 to 5"));
        }
        let mut notes =
            Notes { stars: self.stars, favorite: self.favorite == Some(true), ..Notes::default() };
        notes.add_caption(self.caption.as_deref().unwrap_or_default());
        let faces = serde_json::from_str::<Vec<NamedFace>>(self.faces.as_deref().unwrap_or("[]"));
        for face in faces.map_err(|error| Problem::invalid(format!("faces: {error}")))? {
            notes.add_face(&face.name, face.rect);
        }
        let known = Known::parse(self.known_time.as_deref(), self.known_place.as_deref());
        Ok(Known {
            orientation: self.orientation,
            hidden: self.hidden == Some(true),
            notes,
            ..known.map_err(Problem::invalid)?
        })
    }

    pub(crate) fn describe(self, place: Place, size: u64) -> Result<NewUpload, Problem> {
        Ok(NewUpload {
            known: self.known()?,
            id: UploadId::random(),
            external_id: self.external_id,
            name: self.name.unwrap_or_else(|| "upload".to_owned()),
            folder: self.folder,
            size,
            modified: self.modified.filter(is_plausible),
            sidecar: self.sidecar_time.filter(is_plausible),
            restores_deleted: self.restore_deleted.unwrap_or(matches!(place, Place::Store { .. })),
            place,
            sha256: None,
            fingerprint: self.fingerprint,
            pipeline: self.pipeline,
            task: None,
            bulk: self.bulk.unwrap_or(false),
        })
    }
}

/// File systems hand out times in the years 0 and 9999. They are no dates, and no reason to refuse a photo.
pub(crate) fn is_plausible(time: &Timestamp) -> bool {
    (1800..3000).contains(&time.to_zoned(jiff::tz::TimeZone::UTC).year())
}

/// Upload a photo or video as the request's body.
///
/// The answer comes once the bytes and their row are durable. Bytes that the album already has
/// resolve to the medium that it made of them.
#[utoipa::path(post, path = "/v1/albums/{album}/uploads", params(("album" = AlbumId, Path), UploadOptions),
    request_body(content = FileBytes, content_type = "application/octet-stream"),
    responses((status = ACCEPTED, body = Upload)))]
async fn upload(
    State(app): State<App>,
    caller: Caller,
    Writable(album): Writable,
    Query(options): Query<UploadOptions>,
    headers: axum::http::HeaderMap,
    body: Body,
) -> Result<Accepted, Problem> {
    if headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        let detail = "send the file itself as the body, not a form (with curl: --data-binary @FILE)";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "invalid", detail));
    }
    check_size(body.size_hint().lower())?;
    app.check(caller, &options).await?;
    let _slot = app.slots.take(album.id)?;
    let received = app.store.receive(album.id, within_limits(body)).await?;
    app.accept_received(album.id, UploadId::random(), options, received).await
}

#[derive(Deserialize, IntoParams)]
struct ByExternalId {
    external_id: String,
}

/// Look up an upload by your own id.
#[utoipa::path(get, path = "/v1/albums/{album}/uploads", params(("album" = AlbumId, Path), ByExternalId),
    responses((status = OK, body = Upload)))]
async fn find_upload(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(query): Query<ByExternalId>,
) -> Result<Json<Upload>, Problem> {
    check_text("external_id", Some(&query.external_id))?;
    Ok(Json(app.store.upload_by_external_id(view, &query.external_id).await?))
}

/// Get an upload, with the medium that it has resolved to.
#[utoipa::path(get, path = "/v1/albums/{album}/uploads/{upload}", responses((status = OK, body = Upload)))]
async fn get_upload(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, upload)): Path<(AlbumId, UploadId)>,
) -> Result<Json<Upload>, Problem> {
    Ok(Json(app.store.upload(view, upload).await?))
}

/// Delete an upload. Its medium goes too, unless another upload resolves to it.
#[utoipa::path(delete, path = "/v1/albums/{album}/uploads/{upload}", responses((status = NO_CONTENT)))]
async fn delete_upload(
    State(app): State<App>,
    _: Writable,
    Path((album, upload)): Path<(AlbumId, UploadId)>,
) -> Result<StatusCode, Problem> {
    app.start(app.store.delete_upload(album, upload).await?).await;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Presign {
    /// The file's exact size in bytes, 5 GiB at most.
    size: u64,
    /// Its MD5 digest in Base64, which S3 then checks. A bucket with Object Lock needs it.
    content_md5: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Presigned {
    /// The upload's id, to complete it with.
    id: UploadId,
    /// `PUT` the file here, with `headers`.
    url: String,
    headers: BTreeMap<String, String>,
    /// In an hour, or when the credentials that signed it end.
    expires_at: Timestamp,
}

/// Get an address to which a client writes a file straight to S3.
#[utoipa::path(post, path = "/v1/albums/{album}/presigned-uploads", params(("album" = AlbumId, Path)),
    responses((status = CREATED, body = Presigned)))]
async fn presign(
    State(app): State<App>,
    Writable(album): Writable,
    Json(Presign { size, content_md5 }): Json<Presign>,
) -> Result<(StatusCode, Json<Presigned>), Problem> {
    if size > LARGEST_PRESIGNED {
        return Err(Problem::too_large("a presigned upload may have 5 GiB at most; stream a larger file"));
    }
    let is_base64 =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    if content_md5
        .as_deref()
        .is_some_and(|md5| md5.len() != 24 || !md5.strip_suffix("==").is_some_and(is_base64))
    {
        return Err(Problem::invalid("content_md5 must be 16 bytes in Base64"));
    }
    let id = UploadId::random();
    let put = app
        .store
        .objects
        .s3()?
        .presign_put(&layout::presigned(album.id, id), size, content_md5, PRESIGNED_LIFETIME)
        .await?;
    Ok((
        StatusCode::CREATED,
        Json(Presigned {
            id,
            url: put.url,
            headers: put.headers.into_iter().collect(),
            expires_at: put.expires_at,
        }),
    ))
}

/// Take in a file that was written to a presigned address. Repeating the call is safe.
#[utoipa::path(post, path = "/v1/albums/{album}/presigned-uploads/{upload}/complete", params(UploadOptions),
    responses((status = ACCEPTED, body = Upload)))]
async fn complete_presigned(
    State(app): State<App>,
    caller: Caller,
    _: Writable,
    Path((album, upload)): Path<(AlbumId, UploadId)>,
    Query(options): Query<UploadOptions>,
) -> Result<Accepted, Problem> {
    let _turn = app.store.turn_for(upload).await;
    let earlier = async || {
        let found = app.store.upload(AlbumView::whole(album), upload).await;
        found.map(|upload| (StatusCode::ACCEPTED, Json(upload)))
    };
    let accepted = match earlier().await {
        Err(StoreError::NotFound) => {
            app.check(caller, &options).await?;
            let _slot = app.slots.take(album)?;
            match app.store.receive_presigned(album, upload).await {
                Ok(received) => app.accept_received(album, upload, options, received).await?,
                // Another API process may have completed it meanwhile, and removed what was being copied.
                Err(error) => earlier().await.map_err(|_| error)?,
            }
        }
        earlier => earlier?,
    };
    app.store.objects.delete(&layout::presigned(album, upload)).await?;
    Ok(accepted)
}
