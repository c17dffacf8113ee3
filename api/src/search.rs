//! Searching an album.

mod text;

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use axum_extra::extract::Query;
use mekiki_domain::access::AlbumView;
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, BurstId};
use mekiki_domain::media_info::Kind;
use mekiki_domain::places::translated;
use mekiki_domain::results::searchable_label;
use mekiki_domain::search::{Aged, Facets, Filters, MinScore, SearchPage};
use mekiki_domain::understanding::Understood;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::text::Names;
use crate::App;
use crate::auth::Viewing;
use crate::paging::page_size;
use crate::problem::{Problem, check_text};

const MOST_PEOPLE: usize = 20;
const MOST_LABELS: usize = 20;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(search)).routes(routes!(facets))
}

/// A misspelt filter is refused, since ignoring it would show what the caller meant to leave out.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
pub struct SearchQuery {
    /// Names, dates, ages and places in it become filters, which the answer lists in `understood`. The other words describe
    /// the media, or are in their captions or names. Quotes keep words literal.
    pub text: Option<String>,
    /// Up to 20 ids with commas between them: media that show any of these people.
    pub people: Option<String>,
    /// Only media that show all of `people`.
    pub together: bool,
    /// `2024`, `2024-Q2`, `2024-04`, `2024-04-06`, or a span such as `2020..2022-06`, on the wall clock.
    pub period: Option<String>,
    /// `2` for years, `3m` for months, or a span such as `6m..2`: the age of one of `people`, or of anyone.
    pub age: Option<String>,
    /// A period, after which nothing is found. It lets a list begin at a month.
    pub until: Option<String>,
    pub scene: Option<String>,
    pub subject: Option<String>,
    /// `step:label`, such as `safety:bath`: media to which an operator's step gave that label. Repeat it to ask for all of several.
    pub label: Vec<String>,
    /// `step:label`: media that do not have it. It may be repeated.
    pub without_label: Vec<String>,
    /// `step:0.7` for a step's number, `step:label:0.9` for a label's score, or a number alone for each `label`. It may be repeated.
    pub min_score: Vec<String>,
    /// A town, a city, a region or a country, or several of them: `Kyoto, Japan`. Local and Japanese names work too.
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
    let Search { filters, understood, unsearched } =
        read_search(&app, &app.store.album(view.album).await?, view, query).await?;
    Ok(Json(SearchPage { understood, unsearched, ..app.store.search(view, &filters, after, limit).await? }))
}

impl SearchQuery {
    /// Without what is not set.
    pub fn to_query(&self) -> String {
        let all = serde_html_form::to_string(self).expect("it has only texts, numbers and lists of those");
        let switches = ["together", "smiling", "best", "favorite", "hidden", "missing"]
            .map(|name| format!("{name}=false"));
        Vec::from_iter(all.split('&').filter(|pair| !switches.iter().any(|off| off == pair))).join("&")
    }
}

pub(crate) struct Search {
    pub filters: Filters,
    pub understood: Vec<Understood>,
    unsearched: Option<u64>,
}

pub(crate) async fn read_search(
    app: &App,
    album: &Album,
    view: AlbumView,
    query: SearchQuery,
) -> Result<Search, Problem> {
    let SearchQuery {
        text,
        people,
        together,
        period,
        age,
        until,
        scene,
        subject,
        label,
        without_label,
        min_score,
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
    check_text("place", place.as_deref())?;
    let of_steps = read_step_filters(app, [label, without_label, min_score]).await?;
    let people = people.iter().flat_map(|ids| ids.split(',')).map(str::parse).collect::<Result<Vec<_>, _>>();
    let people = people.map_err(|_| Problem::invalid("people takes ids with commas between them"))?;
    if people.len() > MOST_PEOPLE {
        return Err(Problem::too_large(format!("people takes {MOST_PEOPLE} ids at most")));
    }
    let period = period.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?;
    let until = until.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?;
    let text = text.filter(|text| !text.trim().is_empty());
    check_text("text", text.as_deref())?;
    let ages = age.as_deref().map(str::parse).transpose().map_err(Problem::invalid)?;
    let ((known, secret), places) = tokio::try_join!(
        async {
            if text.is_some() || ages.is_some() {
                app.store.known_people(view).await
            } else {
                Ok(Default::default())
            }
        },
        async {
            if text.is_some() || place.is_some() { app.store.places(view).await } else { Ok(Vec::new()) }
        },
    )?;
    let aged =
        known.iter().map(|person| person.id).filter(|person| people.is_empty() || people.contains(person));
    let mut filters = Filters {
        ages: Vec::from_iter(ages.map(|ages| Aged { people: aged.collect(), ages })),
        people,
        together,
        period,
        until,
        scenes: Vec::from_iter(scene),
        subject,
        places: place.map(|name| places.iter().filter(|place| place.is_called(&name)).cloned().collect()),
        smiling,
        kind,
        best,
        favorite,
        hidden,
        missing,
        burst,
        like: app.media_known_as(view.album, like.as_slice()).await?.pop(),
        ..of_steps
    };
    let Some(text) = text else { return Ok(Search { filters, understood: Vec::new(), unsearched: None }) };
    let (understood, unsearched) =
        app.read_text((album, view), &text, Names { people: known, secret, places }, &mut filters).await?;
    Ok(Search { filters, understood, unsearched: Some(unsearched) })
}

/// Takes `label`, `without_label` and `min_score`.
async fn read_step_filters(app: &App, given: [Vec<String>; 3]) -> Result<Filters, Problem> {
    if given.iter().any(|texts| texts.len() > MOST_LABELS) {
        return Err(Problem::too_large(format!(
            "a filter for labels or scores may be given {MOST_LABELS} times at most"
        )));
    }
    given.iter().flatten().try_for_each(|text| check_text("label", Some(text)))?;
    let [labels, without_labels, min_scores] = given;
    let read = |labels: Vec<String>| {
        let read = labels
            .iter()
            .map(|label| label.split_once(':').map(|(step, label)| searchable_label(step, label)));
        read.collect::<Option<Vec<_>>>().ok_or_else(|| Problem::invalid("write a label as step:label"))
    };
    let (labels, without_labels) = (read(labels)?, read(without_labels)?);
    let min_scores = min_scores.iter().map(|text| MinScore::read(text, &labels)).collect::<Option<Vec<_>>>();
    let min_scores = min_scores
        .ok_or_else(|| {
            Problem::invalid("write a least score as step:0.7, as step:label:0.7, or as 0.7 beside a label")
        })?
        .concat();
    let steps = labels.iter().chain(&without_labels).filter_map(|label| label.split(':').next());
    let steps = BTreeSet::from_iter(steps.chain(min_scores.iter().map(|wanted| wanted.step.as_str())));
    if !steps.is_empty() {
        let pipelines = app.store.pipelines().await?;
        let known = BTreeSet::from_iter(
            pipelines.iter().flat_map(|it| it.extra.keys()).map(|step| step.to_lowercase()),
        );
        if let Some(unknown) = steps.into_iter().find(|step| !known.contains(*step)) {
            let known = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known).join(", ") };
            return Err(Problem::invalid(format!(
                "there is no step {unknown:?}; the steps of your own are: {known}"
            )));
        }
    }
    Ok(Filters { labels, without_labels, min_scores, ..Filters::default() })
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
    let album = app.store.album(view.album).await?;
    let mut facets = app.store.facets(view, &read_search(&app, &album, view, query).await?.filters).await?;
    facets.places.iter_mut().for_each(|place| place.value = translated(&place.value, album.language));
    Ok(Json(facets))
}
