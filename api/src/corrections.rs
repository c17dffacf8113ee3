//! Correcting when and where media were taken.

use axum::Json;
use axum::extract::{Query, State};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::access::AlbumView;
use mekiki_domain::capture::Moment;
use mekiki_domain::circumstances::{Shift, TimeChange};
use mekiki_domain::ids::AlbumId;
use mekiki_domain::places::{Namesake, locate, namesakes};
use mekiki_domain::record::{Page, Record};
use mekiki_store::Corrections;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Writable;
use crate::paging::LARGEST_PAGE;
use crate::people::present;
use crate::problem::{Problem, check_text};
use crate::selections::check_count;
use crate::undo::Undoable;

pub const MOST_CORRECTED: usize = LARGEST_PAGE;
/// Photos of one second are all compared with each other, as possible shots of a burst.
const MOST_OF_ONE_SECOND: usize = 100;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(correct_media)).routes(routes!(find_towns))
}

/// What is left out stays as it is. Null takes an earlier correction back.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CorrectMedia {
    /// From 1 to 500 analysed media. Each is a medium's id, or `ext:` and then your own id of an upload.
    pub media: Vec<String>,
    /// `2024-05-03T14:52:07`, with or without an offset, or `2024-05-03`, `2024-05` or `2024`. A day alone
    /// leaves the shots of a burst their times, if they are corrected together.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub time: Option<Option<String>>,
    /// Instead of `time`: moves each medium's present time, back if it is negative. A medium whose latest correction
    /// of the time was this same shift stays as it is, so the call is safe to repeat.
    pub shift_hours: Option<f64>,
    /// Any text. With a new one, the same shift is made once more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// A position, `35.01,135.77`, or a town, `Kyoto, Japan`. Of several with that name, a much larger one is taken.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub place: Option<Option<String>>,
}

impl CorrectMedia {
    pub fn wanted(&self) -> Result<Corrections, Problem> {
        let time = match (&self.time, self.shift_hours) {
            (Some(_), Some(_)) => return Err(Problem::invalid("give a time or a shift, and not both")),
            (None, None) if self.place.is_none() => {
                return Err(Problem::invalid("give a time, a shift or a place"));
            }
            (None, None) => None,
            (Some(time), None) => {
                Some(TimeChange::Set(time.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?))
            }
            (None, Some(hours)) => {
                let by = SignedDuration::try_from_secs_f64((hours * 3600.0).round());
                let by = by.map_err(|_| Problem::invalid("the shift is no usable number of hours"))?;
                Some(TimeChange::Shift(Shift::new(by, self.request_id.as_deref())))
            }
        };
        if matches!(time, Some(TimeChange::Set(Some(moment))) if moment.clock() > Offset::MAX.to_datetime(Timestamp::now()))
        {
            return Err(Problem::invalid("that date is in the future"));
        }
        if matches!(time, Some(TimeChange::Set(Some(Moment::Wall(..) | Moment::Utc(_)))))
            && self.media.len() > MOST_OF_ONE_SECOND
        {
            return Err(Problem::too_large(format!(
                "one clock time goes to {MOST_OF_ONE_SECOND} media at most; give only the day, or a shift"
            )));
        }
        let location = |place: &Option<String>| {
            check_text("place", place.as_deref())?;
            place.as_deref().map(locate).transpose().map_err(Problem::invalid)
        };
        Ok(Corrections { time, location: self.place.as_ref().map(location).transpose()? })
    }
}

/// Correct when or where media were taken: all of them, or none if the call fails.
///
/// A correction outranks every other source, and no later analysis changes it. Ages, bursts and keepsakes follow it.
#[utoipa::path(post, path = "/v1/albums/{album}/corrections", params(("album" = AlbumId, Path, description = "The album's id")),
    responses((status = OK, description = "The records as they are now, in the order given", body = Page<Record>)))]
async fn correct_media(
    State(app): State<App>,
    Writable(album): Writable,
    Undoable(store): Undoable,
    Json(call): Json<CorrectMedia>,
) -> Result<Json<Page<Record>>, Problem> {
    check_count("media", call.media.len())?;
    let media = app.media_known_as(album.id, &call.media).await?;
    store.correct(album.id, &media, call.wanted()?).await?;
    let records = app.store.records(AlbumView::whole(album.id), &media).await?;
    Ok(Json(Page { items: records.into_iter().flatten().collect(), next: None }))
}

#[derive(Deserialize, IntoParams)]
struct TownName {
    name: String,
}

/// List up to five towns that a name may mean in a correction, the largest first.
#[utoipa::path(get, path = "/v1/albums/{album}/towns", params(("album" = AlbumId, Path), TownName),
    responses((status = OK, body = Vec<Namesake>)))]
async fn find_towns(
    Writable(album): Writable,
    Query(TownName { name }): Query<TownName>,
) -> Result<Json<Vec<Namesake>>, Problem> {
    check_text("name", Some(&name))?;
    Ok(Json(namesakes(&name, album.language)))
}
