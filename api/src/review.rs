//! Questions about faces, answered many at a time.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::media_info::PrepareSettings;
use mekiki_domain::person::{self, Answer, FaceRef, Question, Says, WorkUnderWay};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{Viewing, Writable};
use crate::paging::page_size;
use crate::problem::Problem;
use crate::selections::check_count;
use crate::undo::Undoable;

const QUESTIONS_ON_A_SCREEN: usize = 12;
/// Several people's whole appearance in a long video.
const MOST_FACES: usize = 3000;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(review))
        .routes(routes!(answer))
        .routes(routes!(appearances))
        .routes(routes!(work_under_way))
}

#[derive(Deserialize, IntoParams)]
struct HowMany {
    /// From 1 to 500; 12 by default.
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Questions {
    items: Vec<Question>,
}

/// Get the questions about faces that are most worth answering, the most useful first. Needs a key that may write.
///
/// Yes to a `merge` is `POST …/people/{person}/merge`, and to a `pair` it is `POST …/people`. All else goes to `…/answers`.
#[utoipa::path(get, path = "/v1/albums/{album}/review", params(("album" = AlbumId, Path), HowMany),
    responses((status = OK, body = Questions)))]
async fn review(
    State(app): State<App>,
    Writable(album): Writable,
    Query(HowMany { limit }): Query<HowMany>,
) -> Result<Json<Questions>, Problem> {
    let most = page_size(limit.or(Some(QUESTIONS_ON_A_SCREEN)))? as usize;
    let faces = app.store.reviewable(album.id).await?;
    let items = tokio::task::spawn_blocking(move || faces.questions(most)).await;
    let items = items.map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", error))?;
    Ok(Json(Questions { items }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Answers {
    /// From 1 to 500, with 3,000 faces at most.
    answers: Vec<GivenAnswer>,
}

/// It has `faces`, and exactly one of the other fields.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GivenAnswer {
    faces: Vec<FaceRef>,
    is: Option<PersonId>,
    is_not: Option<PersonId>,
    /// Takes back what was said of these faces and this person, and takes the faces from them.
    forget: Option<PersonId>,
    /// Answers a `pair` with no.
    unlike: Option<FaceRef>,
}

impl GivenAnswer {
    fn checked(self) -> Result<Answer, Problem> {
        let Self { faces, is, is_not, forget, unlike } = self;
        let given =
            [is.map(Says::Is), is_not.map(Says::IsNot), forget.map(Says::Forget), unlike.map(Says::Unlike)];
        match Vec::from_iter(given.into_iter().flatten())[..] {
            [says] => Ok(Answer { faces, says }),
            _ => Err(Problem::invalid("an answer takes one of is, is_not, forget and unlike")),
        }
    }
}

/// Say who many faces are, or are not: all of them, or none if the call fails. `is` also confirms a face that is right already.
#[utoipa::path(post, path = "/v1/albums/{album}/answers", params(("album" = AlbumId, Path)), responses((status = NO_CONTENT)))]
async fn answer(
    Writable(album): Writable,
    Undoable(store): Undoable,
    Json(Answers { answers }): Json<Answers>,
) -> Result<StatusCode, Problem> {
    check_count("answers", answers.len())?;
    if answers.iter().map(|answer| answer.faces.len()).sum::<usize>() > MOST_FACES {
        return Err(Problem::too_large(format!("answers takes {MOST_FACES} faces at most")));
    }
    let answers = answers.into_iter().map(GivenAnswer::checked).collect::<Result<Vec<_>, _>>()?;
    store.answer(album.id, &answers).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A medium's faces as a user thinks of them, and how its pipeline samples a video.
#[derive(Serialize, ToSchema)]
struct Appearances {
    #[serde(flatten)]
    #[schema(inline)]
    seen: person::Appearances,
    /// The longest gap between the samples of a video that moves, while `max_frames` allows.
    sample_seconds: f64,
    /// The most samples of one video.
    max_frames: u32,
}

/// Get which of a medium's faces are one person, known or not, and which seconds of a video were analysed.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/appearances", responses((status = OK, body = Appearances)))]
async fn appearances(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
) -> Result<Json<Appearances>, Problem> {
    let seen = app.store.appearances(view, medium).await?;
    let pipeline = app.store.pipeline(&app.store.record(view, medium).await?.pipeline).await?;
    let PrepareSettings { sample_seconds, max_frames, .. } =
        pipeline.ok_or_else(Problem::not_found)?.definition.prepare;
    Ok(Json(Appearances { seen, sample_seconds, max_frames }))
}

/// Find out whether the album's people and counts are about to change.
#[utoipa::path(get, path = "/v1/albums/{album}/work", params(("album" = AlbumId, Path)),
    responses((status = OK, body = WorkUnderWay)))]
async fn work_under_way(
    State(app): State<App>,
    Viewing(view): Viewing,
) -> Result<Json<WorkUnderWay>, Problem> {
    Ok(Json(app.store.work_under_way(view).await?))
}
