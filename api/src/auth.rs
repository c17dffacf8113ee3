//! Who is calling, and the extractors that say what a handler demands of them.

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use mekiki_domain::access::Access;
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, sha256_hex};
use serde::Deserialize;

use crate::App;
use crate::problem::Problem;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    Admin,
    Album(AlbumId, Access),
}

/// The admin key.
pub(crate) struct Admin;
/// The album in the path, for any key that may see it.
pub(crate) struct Readable(pub Album);
/// The album in the path, for a key that may change it.
pub(crate) struct Writable(pub Album);
/// The album in the path, for the admin key.
pub(crate) struct Administered(pub Album);

pub(crate) async fn identify_caller(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let refused = || {
        Problem::new(
            StatusCode::UNAUTHORIZED,
            "unauthorized",
            "send a valid key as `Authorization: Bearer KEY`",
        )
    };
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, secret) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(refused)?;
    let caller = app.caller_with(secret.trim()).await?.ok_or_else(refused)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl crate::Context {
    pub(crate) async fn caller_with(&self, secret: &str) -> Result<Option<Caller>, Problem> {
        // Comparing digests tells an observer of the time nothing about the key.
        if sha256_hex(secret) == sha256_hex(&self.config.admin_key) {
            return Ok(Some(Caller::Admin));
        }
        Ok(self.store.key_with_secret(secret).await?.map(|key| Caller::Album(key.album_id, key.access)))
    }
}

impl Caller {
    /// The one album that the caller is limited to.
    pub fn only_album(self) -> Option<AlbumId> {
        match self {
            Caller::Admin => None,
            Caller::Album(album, _) => Some(album),
        }
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Problem> {
        parts.extensions.get().copied().ok_or_else(Problem::not_found)
    }
}

impl FromRequestParts<App> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        match Caller::from_request_parts(parts, app).await? {
            Caller::Admin => Ok(Admin),
            Caller::Album(..) => Err(Problem::forbidden("this needs the admin key")),
        }
    }
}

impl FromRequestParts<App> for Readable {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct InPath {
            album: AlbumId,
        }
        let Path(InPath { album }) = parts.extract().await.map_err(|_| Problem::not_found())?;
        // Another family's album looks exactly like none.
        if Caller::from_request_parts(parts, app).await?.only_album().is_some_and(|own| own != album) {
            return Err(Problem::not_found());
        }
        Ok(Readable(app.store.album(album).await?))
    }
}

impl FromRequestParts<App> for Writable {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let Readable(album) = Readable::from_request_parts(parts, app).await?;
        match Caller::from_request_parts(parts, app).await? {
            Caller::Album(_, Access::Read) => Err(Problem::forbidden("this key is read-only")),
            _ => Ok(Writable(album)),
        }
    }
}

impl FromRequestParts<App> for Administered {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let Readable(album) = Readable::from_request_parts(parts, app).await?;
        Admin::from_request_parts(parts, app).await.map(|_| Administered(album))
    }
}
