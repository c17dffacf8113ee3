//! Who is calling, and the extractors that say what a handler demands of them.

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use mekiki_domain::access::{Access, AlbumKey, AlbumView};
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, sha256_hex};
use mekiki_store::SessionHolder;
use serde::Deserialize;

use crate::App;
use crate::problem::Problem;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    Admin,
    Album(AlbumView, Access),
}

/// The admin key.
pub(crate) struct Admin;
/// The album in the path, for any key that may see it.
pub(crate) struct Readable(pub Album);
/// What the key may see of the album in the path.
pub(crate) struct Viewing(pub AlbumView);
/// The album in the path, for a key that may change it.
pub(crate) struct Writable(pub Album);
/// The album in the path, for the admin key.
pub(crate) struct Administered(pub Album);

/// A page of another origin can make a browser send the cookie, but not a header of its choosing.
const PAGE_HEADER: &str = "x-mekiki-page";

pub(crate) async fn identify_caller(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    identify(&app, &mut request).await?;
    Ok(next.run(request).await)
}

/// The request keeps the answer.
pub(crate) async fn identify(app: &App, request: &mut Request) -> Result<Caller, Problem> {
    if let Some(&caller) = request.extensions().get() {
        return Ok(caller);
    }
    let (headers, admin_key) = (request.headers(), &app.config.admin_key);
    let of_album = |key: AlbumKey| Caller::Album(key.view(), key.access);
    let caller = match (bearer(headers), app.session_secret(headers)) {
        (Some(secret), _) if is_same_secret(secret, admin_key) => Some(Caller::Admin),
        (Some(secret), _) => app.store.key_with_secret(secret).await?.map(of_album),
        (None, Some(_)) if !request.method().is_safe() && !headers.contains_key(PAGE_HEADER) => {
            return Err(Problem::forbidden("only mekiki's own page may change things with the cookie"));
        }
        (None, Some(secret)) => app.store.session(&secret, admin_key).await?.map(|holder| match holder {
            SessionHolder::Admin => Caller::Admin,
            SessionHolder::Album(key) => of_album(key),
        }),
        (None, None) => None,
    };
    let caller = caller.ok_or_else(unauthorized)?;
    request.extensions_mut().insert(caller);
    Ok(caller)
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}

/// Comparing digests tells an observer of the time nothing about either.
pub(crate) fn is_same_secret(one: &str, other: &str) -> bool {
    sha256_hex(one) == sha256_hex(other)
}

pub(crate) fn unauthorized() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", "send a valid key as `Authorization: Bearer KEY`")
}

impl Caller {
    /// The one album that the caller is limited to.
    pub fn only_album(self) -> Option<AlbumId> {
        self.only_view().map(|view| view.album)
    }

    pub fn only_view(self) -> Option<AlbumView> {
        match self {
            Caller::Admin => None,
            Caller::Album(view, _) => Some(view),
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
        let album = app.store.album(album).await?;
        crate::requests::note_album(&album);
        Ok(Readable(album))
    }
}

impl FromRequestParts<App> for Viewing {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let Readable(album) = Readable::from_request_parts(parts, app).await?;
        Ok(Viewing(
            Caller::from_request_parts(parts, app).await?.only_view().unwrap_or(AlbumView::whole(album.id)),
        ))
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
