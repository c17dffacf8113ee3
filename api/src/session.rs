//! Signing a browser in and out.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use mekiki_domain::access::Access;
use mekiki_domain::ids::{AlbumId, sha256_hex};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Caller, bearer, is_same_secret, unauthorized};
use crate::problem::Problem;
use crate::{App, Context};

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(get_session, sign_out))
}

/// This one checks its caller itself, since it also takes the sign-in token.
pub(crate) fn sign_in_route() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(sign_in))
}

impl Context {
    pub(crate) fn session_secret(&self, headers: &HeaderMap) -> Option<String> {
        Some(CookieJar::from_headers(headers).get(&self.cookie_name())?.value().to_owned())
    }

    /// Browsers share cookies among the ports of a host, so each stack names its own.
    fn cookie_name(&self) -> String {
        format!("mekiki_{}", &sha256_hex(format!("cookie {}", self.config.admin_key))[..8])
    }

    fn set_cookie(&self, headers: &HeaderMap, value: &str, lifetime: Duration) -> CookieJar {
        let over_tls =
            headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
        let cookie = Cookie::build((self.cookie_name(), value.to_owned()))
            .path("/")
            .max_age(lifetime.try_into().unwrap_or_default())
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(over_tls);
        CookieJar::new().add(cookie)
    }
}

/// Exchange a key, or the token in the link that `mekiki up` prints, for a cookie that lasts 30 days.
///
/// With the cookie, every request but a GET must carry the header `X-Mekiki-Page`.
#[utoipa::path(post, path = "/v1/session", responses((status = NO_CONTENT)))]
async fn sign_in(State(app): State<App>, headers: HeaderMap) -> Result<(StatusCode, CookieJar), Problem> {
    let secret = bearer(&headers).ok_or_else(unauthorized)?;
    let key = match [&app.config.admin_key]
        .into_iter()
        .chain(&app.config.sign_in_token)
        .any(|admin| is_same_secret(admin, secret))
    {
        true => None,
        false => Some(app.store.key_with_secret(secret).await?.ok_or_else(unauthorized)?.id),
    };
    let session = app.store.begin_session(key, &app.config.admin_key, LIFETIME).await?;
    Ok((StatusCode::NO_CONTENT, app.set_cookie(&headers, &session, LIFETIME)))
}

#[derive(Serialize, ToSchema)]
struct Session {
    admin: bool,
    /// The one album that the key is limited to.
    album_id: Option<AlbumId>,
    access: Access,
    /// Whether it gets originals and exact positions.
    originals: bool,
    /// For the admin key, where it is configured.
    temporal_ui: Option<String>,
    temporal_namespace: Option<String>,
}

/// Find out what the key or the cookie may do.
#[utoipa::path(get, path = "/v1/session", responses((status = OK, body = Session)))]
async fn get_session(State(app): State<App>, caller: Caller) -> Json<Session> {
    let admin = caller == Caller::Admin;
    Json(Session {
        admin,
        album_id: caller.only_album(),
        access: if let Caller::Album(_, access) = caller { access } else { Access::Write },
        originals: caller.only_view().is_none_or(|view| view.shows_originals),
        temporal_ui: app
            .config
            .temporal_ui
            .as_ref()
            .filter(|_| admin)
            .map(|url| url.trim_end_matches('/').to_owned()),
        temporal_namespace: admin.then(|| app.temporal.namespace().to_owned()),
    })
}

/// End the cookie's session.
#[utoipa::path(delete, path = "/v1/session", responses((status = NO_CONTENT)))]
async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Result<(StatusCode, CookieJar), Problem> {
    if let Some(secret) = app.session_secret(&headers) {
        app.store.end_session(&secret).await?;
    }
    Ok((StatusCode::NO_CONTENT, app.set_cookie(&headers, "", Duration::ZERO)))
}
