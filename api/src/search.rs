//! Searching an album.

use axum::Json;
use axum::extract::{Query, State};
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, BurstId};
use mekiki_domain::media_info::Kind;
use mekiki_domain::results::searchable_label;
use mekiki_domain::search::{Facets, Filters, SearchPage};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Viewing;
use crate::paging::page_size;
use crate::problem::{Problem, check_text};

const MOST_PEOPLE: usize = 20;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(search)).routes(routes!(facets))
}

/// A misspelt filter is refused, since ignoring it would show what the caller meant to leave out.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
pub struct SearchQuery {
    /// Words in any language: the media that they describe, the best first.
    pub text: Option<String>,
    /// Up to 20 ids with commas between them: media that show any of these people.
    pub people: Option<String>,
    /// Only media that show all of `people`.
    pub together: bool,
    /// `2024`, `2024-Q2`, `2024-04` or `2024-04-06`, on the wall clock.
    pub period: Option<String>,
    /// A period, after which nothing is found. It lets a list begin at a month.
    pub until: Option<String>,
    pub scene: Option<String>,
    pub subject: Option<String>,
    /// `step:label`, such as `safety:bath`: media to which an operator's step gave that label.
    pub label: Option<String>,
    /// A town, a region or a country, or several of them with commas between: `Kyoto, Japan`. Case and accents do not matter.
    pub place: Option<String>,
    /// Someone smiles.
    pub smiling: bool,
    pub kind: Option<Kind>,
    /// Of each burst, only the best shot that passes the other filters.
    pub best: bool,
    pub favorite: bool,
    /// Only hidden media, which are otherwise left out. A read key finds none.
    pub hidden: bool,
    /// Only media whose files are missing, which are otherwise left out.
    pub missing: bool,
    pub burst: Option<BurstId>,
    /// The 200 media most like this one, the most alike first. It may be `ext:` and then your own id.
    pub like: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// From 1 to 500; 100 by default.
    pub limit: Option<usize>,
}

/// Find analysed media that pass every filter given, the newest first or, with `text` or `like`, the best match.
#[utoipa::path(get, path = "/v1/albums/{album}/search", params(("album" = AlbumId, Path), SearchQuery),
    responses((status = OK, body = SearchPage)))]
async fn search(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(query): Query<SearchQuery>,
) -> Result<Json<SearchPage>, Problem> {
    let after = query.cursor.as_deref().map(str::parse).transpose();
    let (after, limit) =
        (after.map_err(|()| Problem::invalid("this is not a cursor"))?, page_size(query.limit)?);
    let (filters, unsearched) = read_filters(&app, view, query).await?;
    let page = match filters {
        Some(filters) => app.store.search(view, &filters, after, limit).await?,
        None => SearchPage::default(),
    };
    Ok(Json(SearchPage { unsearched, ..page }))
}

/// `None` where no medium can be searched by the words. With words, also how many media cannot.
async fn read_filters(
    app: &App,
    view: AlbumView,
    query: SearchQuery,
) -> Result<(Option<Filters>, Option<u64>), Problem> {
    let SearchQuery {
        text,
        people,
        together,
        period,
        until,
        scene,
        subject,
        label,
        place,
        smiling,
        kind,
        best,
        favorite,
        hidden,
        missing,
        burst,
        like,
        ..
    } = query;
    check_text("scene", scene.as_deref())?;
    check_text("subject", subject.as_deref())?;
    check_text("label", label.as_deref())?;
    check_text("place", place.as_deref())?;
    if place.as_ref().is_some_and(|names| names.split(',').count() > 3) {
        return Err(Problem::invalid("place takes a town, a region and a country at most"));
    }
    let label = label.map(|label| label.split_once(':').map(|(step, label)| searchable_label(step, label)));
    let label = label
        .map(|label| label.ok_or_else(|| Problem::invalid("write a label as step:label")))
        .transpose()?;
    let people = people.iter().flat_map(|ids| ids.split(',')).map(str::parse).collect::<Result<Vec<_>, _>>();
    let people = people.map_err(|_| Problem::invalid("people takes ids with commas between them"))?;
    if people.len() > MOST_PEOPLE {
        return Err(Problem::too_large(format!("people takes {MOST_PEOPLE} ids at most")));
    }
    let period = period.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?;
    let until = until.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?;
    let text = text.filter(|text| !text.trim().is_empty());
    check_text("text", text.as_deref())?;
    let (words, unsearched) = match text {
        Some(text) => match app.read_words(view, &text).await? {
            (None, unsearched) => return Ok((None, Some(unsearched))),
            (words, unsearched) => (words, Some(unsearched)),
        },
        None => (None, None),
    };
    let filters = Filters {
        words,
        people,
        together,
        period,
        until,
        scene,
        subject,
        label,
        place,
        smiling,
        kind,
        best,
        favorite,
        hidden,
        missing,
        burst,
        like: app.media_known_as(view.album, like.as_slice()).await?.pop(),
    };
    Ok((Some(filters), unsearched))
}

/// Count what a search finds: in all, and by month, scene, subject, place and label.
///
/// Each list is counted without its own filter. `cursor` and `limit` change nothing here.
#[utoipa::path(get, path = "/v1/albums/{album}/facets", params(("album" = AlbumId, Path), SearchQuery),
    responses((status = OK, body = Facets)))]
async fn facets(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(query): Query<SearchQuery>,
) -> Result<Json<Facets>, Problem> {
    Ok(Json(match read_filters(&app, view, query).await? {
        (Some(filters), _) => app.store.facets(view, &filters).await?,
        (None, _) => Facets::default(),
    }))
}
