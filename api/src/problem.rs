//! The one error type: RFC 9457 problem details.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use mekiki_domain::keepsake::Refusal;
use mekiki_http::TooSlow;
use mekiki_store::StoreError;
use mekiki_store::objects::ObjectError;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";
pub const LONGEST_TEXT: usize = 1024;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub status: u16,
    /// The status's standard phrase.
    pub title: String,
    /// Stable, in snake case.
    pub code: String,
    pub detail: String,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, code: &str, detail: impl ToString) -> Self {
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        Self { status: status.as_u16(), title, code: code.to_owned(), detail: detail.to_string() }
    }

    pub(crate) fn invalid(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid", detail)
    }

    pub(crate) fn forbidden(detail: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    pub(crate) fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", "there is no such thing, or this key may not see it")
    }

    pub(crate) fn too_large(detail: impl ToString) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub(crate) fn too_few(detail: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "too_few", detail)
    }

    fn too_slow(detail: impl ToString) -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "too_slow", detail)
    }

    pub(crate) fn unavailable(what: &str, error: impl std::fmt::Display) -> Self {
        tracing::warn!("{error}");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "unavailable",
            format!("{what} is not available; try again"),
        )
    }
}

/// Names and ids are stored as they are given, so they have to fit.
pub(crate) fn check_text(field: &str, text: Option<&str>) -> Result<(), Problem> {
    match text {
        Some(text) if text.is_empty() || text.len() > LONGEST_TEXT || text.contains('\0') => {
            Err(Problem::invalid(format!("{field} must be 1 to {LONGEST_TEXT} bytes of text")))
        }
        _ => Ok(()),
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.detail.fmt(formatter)
    }
}

impl std::error::Error for Problem {}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NotFound => Self::not_found(),
            StoreError::UnknownPipeline => Self::new(StatusCode::BAD_REQUEST, "unknown_pipeline", error),
            StoreError::Conflict(_) | StoreError::Rollout(_) => {
                Self::new(StatusCode::CONFLICT, "conflict", error)
            }
            StoreError::CursorExpired => Self::new(StatusCode::GONE, "cursor_expired", error),
            StoreError::Objects(error) => error.into(),
            StoreError::Keepsake(Refusal::TooFew { .. }) => Self::too_few(error),
            StoreError::Keepsake(Refusal::NotAnItem) => Self::new(StatusCode::NOT_FOUND, "not_found", error),
            StoreError::Keepsake(Refusal::NoReplacement | Refusal::Full) => {
                Self::new(StatusCode::CONFLICT, "conflict", error)
            }
            StoreError::Keepsake(Refusal::UnfitReplacement) => Self::invalid(error),
            StoreError::LaterPipeline(fault) => {
                Self::unavailable("A release that knows this pipeline", fault)
            }
            error if error.is_outage() => Self::unavailable("the database", error),
            error => {
                tracing::error!("{error}");
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "see the API's log")
            }
        }
    }
}

impl From<ObjectError> for Problem {
    fn from(error: ObjectError) -> Self {
        match error {
            ObjectError::Missing => Self::new(StatusCode::NOT_FOUND, "source_missing", error),
            ObjectError::Changed => Self::new(StatusCode::GONE, "source_changed", error),
            ObjectError::Denied => Self::new(StatusCode::FORBIDDEN, "source_denied", error),
            ObjectError::Archived => Self::new(StatusCode::CONFLICT, "source_archived", error),
            ObjectError::Refused(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, "source_refused", error),
            ObjectError::Unmounted => Self::new(StatusCode::SERVICE_UNAVAILABLE, "source_unmounted", error),
            ObjectError::Unreadable(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "source_unreadable", error)
            }
            ObjectError::Full => Self::new(StatusCode::INSUFFICIENT_STORAGE, "disk_full", error),
            ObjectError::NotS3 => Self::new(StatusCode::NOT_IMPLEMENTED, "needs_s3", error),
            ObjectError::Body(error) => match error.kind() {
                std::io::ErrorKind::FileTooLarge => Self::too_large(error),
                std::io::ErrorKind::TimedOut => Self::too_slow(error),
                _ => Self::invalid(format!("the upload broke off: {error}")),
            },
            ObjectError::Unavailable(_) => Self::unavailable("the object store", error),
        }
    }
}

/// Turns axum's own plain-text refusals into problems too.
pub(crate) async fn for_any_error(response: Response) -> Response {
    let status = response.status();
    let is_json = |kind: &HeaderValue| kind == MEDIA_TYPE || kind == "application/json";
    if status.as_u16() < 400 || response.headers().get(header::CONTENT_TYPE).is_some_and(is_json) {
        return response;
    }
    let text = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let detail = String::from_utf8_lossy(&text);
    match status {
        StatusCode::NOT_FOUND => Problem::not_found(),
        // What cannot be an id names nothing.
        StatusCode::BAD_REQUEST if detail.starts_with("Invalid URL") => Problem::not_found(),
        StatusCode::BAD_REQUEST if detail.ends_with(&TooSlow.to_string()) => Problem::too_slow(TooSlow),
        StatusCode::PAYLOAD_TOO_LARGE => Problem::too_large(detail),
        StatusCode::METHOD_NOT_ALLOWED => {
            Problem::new(status, "invalid", "this address does not take that method")
        }
        _ => Problem::new(status, "invalid", detail),
    }
    .into_response()
}
