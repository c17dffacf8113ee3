//! People, and correcting who a face is.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use jiff::Timestamp;
use jiff::civil::Date;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::person::{FaceRef, Person};
use mekiki_domain::record::{Page, Record};
use mekiki_store::{PersonChanges, Store, StoreError};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Viewing, Writable};
use crate::body::FileBytes;
use crate::files::PICTURE_CACHING;
use crate::paging::{LARGEST_PAGE, PageQuery};
use crate::problem::{Problem, check_text};
use crate::undo::Undoable;
use crate::waiting::Wait;
use crate::{App, START_TIMEOUT};

/// A start does nothing while an earlier regrouping runs, so a waiter asks again this often.
const START_AGAIN: Duration = Duration::from_secs(1);

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_people, create_person))
        .routes(routes!(get_person, change_person, delete_person))
        .routes(routes!(before_birth))
        .routes(routes!(merge))
        .routes(routes!(split))
        .routes(routes!(say_of_face))
        .routes(routes!(face_thumbnail))
        .routes(routes!(regroup))
}

#[derive(Deserialize, IntoParams)]
struct WhichPeople {
    /// Only hidden people, who are otherwise left out.
    hidden: Option<bool>,
}

/// List the album's people: the named first, then the most often seen. A search by person gives their media.
#[utoipa::path(get, path = "/v1/albums/{album}/people", params(("album" = AlbumId, Path), WhichPeople, PageQuery),
    responses((status = OK, body = Page<Person>)))]
async fn list_people(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(which): Query<WhichPeople>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Person>>, Problem> {
    Ok(Json(app.store.people(view, which.hidden.unwrap_or(false), page.paging()?).await?))
}

/// Get a person who is in the list of people, or in that of hidden ones.
#[utoipa::path(get, path = "/v1/albums/{album}/people/{person}", responses((status = OK, body = Person)))]
async fn get_person(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, person)): Path<(AlbumId, PersonId)>,
) -> Result<Json<Person>, Problem> {
    Ok(Json(app.store.person(view, person).await?))
}

/// What is left out stays as it is, and null clears it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ChangePerson {
    #[serde(default, deserialize_with = "present")]
    name: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    birth_date: Option<Option<Date>>,
    hidden: Option<bool>,
}

pub(crate) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// Name or hide a person, or give their birth date.
#[utoipa::path(patch, path = "/v1/albums/{album}/people/{person}", responses((status = OK, body = Person)))]
async fn change_person(
    Writable(settings): Writable,
    Undoable(store): Undoable,
    Path((album, person)): Path<(AlbumId, PersonId)>,
    Json(ChangePerson { name, birth_date, hidden }): Json<ChangePerson>,
) -> Result<Json<Person>, Problem> {
    let name = name.map(|name| name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()));
    check_text("name", name.as_ref().and_then(Option::as_deref))?;
    birth_date.flatten().map(check_birth_year).transpose()?;
    let today = Timestamp::now().to_zoned(settings.zone().map_err(StoreError::from)?).date();
    if birth_date.flatten().is_some_and(|born| born > today) {
        return Err(Problem::invalid("the birth date is in the future"));
    }
    store.change_person(album, person, PersonChanges { name, birth_date, hidden }).await?;
    Ok(Json(store.changed_person(album, person).await?))
}

#[derive(Deserialize, IntoParams)]
struct SupposedBirth {
    birth_date: Date,
}

#[derive(Serialize, ToSchema)]
struct BeforeBirth {
    /// With hidden ones.
    media_count: u64,
}

/// Count the media that a birth date would take from a person. They return if the date is corrected.
#[utoipa::path(get, path = "/v1/albums/{album}/people/{person}/before-birth", params(SupposedBirth),
    responses((status = OK, body = BeforeBirth)))]
async fn before_birth(
    State(app): State<App>,
    _: Writable,
    Path((album, person)): Path<(AlbumId, PersonId)>,
    Query(SupposedBirth { birth_date }): Query<SupposedBirth>,
) -> Result<Json<BeforeBirth>, Problem> {
    check_birth_year(birth_date)?;
    Ok(Json(BeforeBirth { media_count: app.store.media_before_birth(album, person, birth_date).await? }))
}

fn check_birth_year(born: Date) -> Result<(), Problem> {
    match born.year() {
        ..1800 => Err(Problem::invalid("the birth date is before 1800; write the year with four digits")),
        _ => Ok(()),
    }
}

/// Delete a person, with their name, birth date and corrections. Their media stay.
#[utoipa::path(delete, path = "/v1/albums/{album}/people/{person}", responses((status = NO_CONTENT)))]
async fn delete_person(
    State(app): State<App>,
    _: Writable,
    Path((album, person)): Path<(AlbumId, PersonId)>,
) -> Result<StatusCode, Problem> {
    app.store.delete_person(album, person).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Merge {
    /// Whose faces become this person's. That id then goes.
    from: PersonId,
    /// Whether the result is hidden. By default it is if either of the two is.
    hidden: Option<bool>,
}

/// Say that two people are one.
#[utoipa::path(post, path = "/v1/albums/{album}/people/{person}/merge", responses((status = OK, body = Person)))]
async fn merge(
    _: Writable,
    Undoable(store): Undoable,
    Path((album, person)): Path<(AlbumId, PersonId)>,
    Json(Merge { from, hidden }): Json<Merge>,
) -> Result<Json<Person>, Problem> {
    store.merge_people(album, person, from, hidden).await?;
    Ok(Json(store.changed_person(album, person).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Faces {
    /// From 1 to 500. Faces like them follow at the next regrouping, except from a person whom you named, merged or gave a face.
    faces: Vec<FaceRef>,
}

/// Say that some of a person's faces are someone else's, who is returned.
#[utoipa::path(post, path = "/v1/albums/{album}/people/{person}/split", responses((status = CREATED, body = Person)))]
async fn split(
    _: Writable,
    Undoable(store): Undoable,
    Path((album, person)): Path<(AlbumId, PersonId)>,
    Json(Faces { faces }): Json<Faces>,
) -> Result<(StatusCode, Json<Person>), Problem> {
    someone_new(&store, album, Some(person), &faces).await
}

/// Make a person of some faces, such as that of someone who is in only one photo.
#[utoipa::path(post, path = "/v1/albums/{album}/people", params(("album" = AlbumId, Path)), responses((status = CREATED, body = Person)))]
async fn create_person(
    Writable(album): Writable,
    Undoable(store): Undoable,
    Json(Faces { faces }): Json<Faces>,
) -> Result<(StatusCode, Json<Person>), Problem> {
    someone_new(&store, album.id, None, &faces).await
}

async fn someone_new(
    store: &Store,
    album: AlbumId,
    from: Option<PersonId>,
    faces: &[FaceRef],
) -> Result<(StatusCode, Json<Person>), Problem> {
    if !(1..=LARGEST_PAGE).contains(&faces.len()) {
        return Err(Problem::invalid(format!("faces takes 1 to {LARGEST_PAGE}")));
    }
    let new = store.new_person(album, from, faces).await?;
    Ok((StatusCode::CREATED, Json(store.changed_person(album, new).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum SayOfFace {
    Is(PersonId),
    IsNot(PersonId),
}

/// Say who a face is, or is not. `face` is its index in the record's `faces`.
#[utoipa::path(patch, path = "/v1/albums/{album}/media/{medium}/faces/{face}", responses((status = OK, body = Record)))]
async fn say_of_face(
    _: Writable,
    Undoable(store): Undoable,
    Path((album, medium, face)): Path<(AlbumId, MediumId, u16)>,
    Json(said): Json<SayOfFace>,
) -> Result<Json<Record>, Problem> {
    let (SayOfFace::Is(person) | SayOfFace::IsNot(person)) = said;
    store
        .say_of_face(album, FaceRef { medium_id: medium, face }, person, matches!(said, SayOfFace::Is(_)))
        .await?;
    Ok(Json(store.record(AlbumView::whole(album), medium).await?))
}

/// Get a square JPEG of a face.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/faces/{face}/thumbnail",
    responses((status = OK, body = FileBytes, content_type = "image/jpeg")))]
async fn face_thumbnail(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium, face)): Path<(AlbumId, MediumId, u16)>,
) -> Result<impl IntoResponse, Problem> {
    let jpeg = app.store.portrait(view, FaceRef { medium_id: medium, face }).await?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, PICTURE_CACHING)], jpeg))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Regrouping {
    /// Whether every face that was published before the request has been through a regrouping.
    pub settled: bool,
}

/// Regroup the album's faces now, if anything has changed, instead of when enough has.
#[utoipa::path(post, path = "/v1/albums/{album}/regroup", params(("album" = AlbumId, Path), Wait),
    responses((status = OK, body = Regrouping)))]
async fn regroup(
    State(app): State<App>,
    Writable(album): Writable,
    Query(wait): Query<Wait>,
) -> Result<Json<Regrouping>, Problem> {
    let (mut waiter, mut started) = (wait.begin(), None::<std::time::Instant>);
    while app.store.request_regrouping(album.id, waiter.waited()).await? {
        if started.is_none_or(|last| last.elapsed() > START_AGAIN) {
            // The album is due in Postgres, so the reconciler makes up for a start that fails.
            tokio::time::timeout(START_TIMEOUT, app.temporal.start_regrouping(album.id)).await.ok();
            started = Some(std::time::Instant::now());
        }
        if !waiter.pause(&app.stop).await {
            return Ok(Json(Regrouping { settled: false }));
        }
    }
    Ok(Json(Regrouping { settled: true }))
}
