//! Finding an album's published media.

mod facets;
mod ranking;
mod vocabulary;

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::places::PlaceName;
use mekiki_domain::search::{Aged, Filters, Found, MinScore, SearchPage};
use sqlx::{Postgres, QueryBuilder, query_scalar};
use uuid::Uuid;

use crate::{Result, Store, variant_name};

#[derive(Clone, Copy, Debug)]
pub enum SearchCursor {
    Before(DateTime, MediumId),
    /// How many of the most alike have been seen.
    Skip(u32),
}

impl fmt::Display for SearchCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Before(taken, medium) => write!(formatter, "{taken}_{medium}"),
            Self::Skip(count) => count.fmt(formatter),
        }
    }
}

impl FromStr for SearchCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.split_once('_') {
            Some((taken, medium)) => {
                Ok(Self::Before(taken.parse().map_err(drop)?, medium.parse().map_err(drop)?))
            }
            None => text.parse().map(Self::Skip).map_err(drop),
        }
    }
}

impl Store {
    /// The newest first or, with words or `like`, the best match.
    pub async fn search(
        &self,
        view: AlbumView,
        filters: &Filters,
        after: Option<SearchCursor>,
        limit: i64,
    ) -> Result<SearchPage> {
        let filters = &self.without_hidden_people(view, filters.clone()).await?;
        let ranked = self.ranked(view, filters).await?;
        let is_ranked = ranked.is_some();
        let (hits, next) = match ranked {
            Some(ranked) => {
                let skipped = if let Some(SearchCursor::Skip(count)) = after { count as usize } else { 0 };
                let (end, total) = (skipped + limit as usize, ranked.len());
                let page = Vec::from_iter(
                    ranked.into_iter().take(end).skip(skipped).map(|hit| (hit.medium, hit.at)),
                );
                (page, (end < total).then_some(SearchCursor::Skip(end as u32)))
            }
            None => self.newest(view, filters, after, limit).await?,
        };
        let (ids, seconds): (Vec<_>, Vec<_>) = hits.into_iter().unzip();
        let records = self.records(view, &ids).await?.into_iter().zip(seconds);
        let items =
            records.filter_map(|(record, matched_at)| Some(Found { record: record?, matched_at })).collect();
        Ok(SearchPage {
            items,
            next: next.map(|cursor| cursor.to_string()),
            ranked: is_ranked,
            ..SearchPage::default()
        })
    }

    /// All that a search finds, each with its day, in no order.
    pub async fn matching(&self, view: AlbumView, filters: &Filters) -> Result<Vec<(MediumId, Date)>> {
        let mut query = QueryBuilder::new("select medium_id, taken::date");
        self.push_found(&mut query, view, filters).await?;
        let rows: Vec<(Uuid, jiff_sqlx::Date)> = self.planned_each_time(query.build_query_as()).await?;
        Ok(rows.into_iter().map(|(medium, day)| (MediumId(medium), day.to_jiff())).collect())
    }

    /// The `from` and `where` of what a search finds. Any shot of a burst may come to represent it, so all are there.
    async fn push_found(
        &self,
        query: &mut QueryBuilder<Postgres>,
        view: AlbumView,
        filters: &Filters,
    ) -> Result<()> {
        match self.ranked(view, filters).await? {
            Some(hits) => {
                query.push(" from publications where album_id = ").push_bind(view.album.0);
                query
                    .push(" and medium_id = any(")
                    .push_bind(Vec::from_iter(hits.iter().map(|hit| hit.medium.0)))
                    .push(")");
            }
            None => push_matching(query, view, &Filters { best: false, ..filters.clone() }),
        }
        Ok(())
    }

    async fn newest(
        &self,
        view: AlbumView,
        filters: &Filters,
        after: Option<SearchCursor>,
        limit: i64,
    ) -> Result<(Vec<(MediumId, Option<f64>)>, Option<SearchCursor>)> {
        let mut query = QueryBuilder::new("select medium_id, taken");
        push_matching(&mut query, view, filters);
        if let Some(SearchCursor::Before(taken, medium)) = after {
            query.push(" and (taken, medium_id) < (").push_bind(taken.to_sqlx());
            query.push(", ").push_bind(medium.0).push(")");
        }
        query.push(" order by taken desc, medium_id desc limit ").push_bind(limit);
        // The best plan depends on the values: one child is in half of all photos, a visitor in three.
        let rows: Vec<(Uuid, jiff_sqlx::DateTime)> = self.planned_each_time(query.build_query_as()).await?;
        let last = rows.last().filter(|_| rows.len() as i64 == limit);
        let next = last.map(|(medium, taken)| SearchCursor::Before(taken.to_jiff(), MediumId(*medium)));
        Ok((rows.into_iter().map(|(medium, _)| (MediumId(medium), None)).collect(), next))
    }

    /// Where the view does not show a person, their id finds nothing, like any unknown id.
    async fn without_hidden_people(&self, view: AlbumView, mut filters: Filters) -> Result<Filters> {
        if !view.shows_hidden && !filters.people.is_empty() {
            let hidden = query_scalar!("select id from people where album_id = $1 and hidden", view.album.0);
            let hidden: Vec<Uuid> = hidden.fetch_all(&self.pool).await?;
            for person in filters.people.iter_mut().filter(|person| hidden.contains(&person.0)) {
                person.0 = Uuid::nil();
            }
        }
        Ok(filters)
    }
}

/// The `from` and `where` of the media that pass the filters, open for further conditions.
fn push_matching(query: &mut QueryBuilder<Postgres>, view: AlbumView, filters: &Filters) {
    query.push(" from ");
    if filters.people_lists().next().is_some() {
        // Intersected and ordered in the faces' own index, so that only the page's media are looked up.
        let distinct = if filters.people_lists().count() > 1 { "" } else { "distinct " };
        query.push("(");
        let mut all_of = query.separated(" intersect ");
        for any_of in filters.people_lists() {
            all_of.push(format_args!("select {distinct}taken, medium_id from faces where album_id = "));
            all_of.push_bind_unseparated(view.album.0).push_unseparated(" and person_id = any(");
            all_of
                .push_bind_unseparated(Vec::from_iter(any_of.iter().map(|person| person.0)))
                .push_unseparated(")");
        }
        query.push(" order by taken desc, medium_id desc) seen");
        query.push(" join (select medium_id, album_id, kind, smiling, best, burst_id, scenes, subjects, labels, results, words, date_precision, town, city, region, country, signature, sketches, scene_result from publications) found using (medium_id)");
    } else {
        query.push("publications found");
    }
    query.push(" where album_id = ").push_bind(view.album.0);
    push_conditions(query, view.album, filters);
    if !(filters.hidden && view.shows_hidden) {
        query.push(" and not exists (select from media where hidden and id = medium_id and album_id = ");
        query.push_bind(view.album.0).push(")");
    }
    if !filters.missing {
        query.push(" and not exists (select from media where missing and id = medium_id and album_id = ");
        query.push_bind(view.album.0).push(")");
    }
    if filters.best {
        query.push(" and (burst_id is null or best");
        push_best_of_the_matching(query, view.album, filters);
        query.push(")");
    }
}

/// The best shot of a burst may fail a filter that a lesser one passes. Then the best of those is returned.
fn push_best_of_the_matching(query: &mut QueryBuilder<Postgres>, album: AlbumId, filters: &Filters) {
    query.push(
        " or medium_id = (select medium_id from publications shot where shot.album_id = found.album_id and burst_id = found.burst_id",
    );
    push_conditions(query, album, filters);
    for any_of in filters.people_lists() {
        query.push(" and exists (select from faces where album_id = shot.album_id and medium_id = shot.medium_id and person_id = any(");
        query.push_bind(Vec::from_iter(any_of.iter().map(|person| person.0))).push("))");
    }
    query.push(" order by shot_rank(shot) limit 1)");
}

/// Every filter but those for people and for the best shot.
fn push_conditions(query: &mut QueryBuilder<Postgres>, album: AlbumId, filters: &Filters) {
    for (mark, wanted) in
        [("favorite", filters.favorite), ("hidden", filters.hidden), ("missing", filters.missing)]
    {
        if wanted {
            query
                .push(" and medium_id in (select id from media where ")
                .push(mark)
                .push(" and album_id = ")
                .push_bind(album.0)
                .push(")");
        }
    }
    for period in filters.period.iter().chain(&filters.typed_period) {
        query.push(" and taken >= ").push_bind(DateTime::from(period.first).to_sqlx());
        query.push(" and taken < ").push_bind(DateTime::from(period.end).to_sqlx());
    }
    if let Some(until) = filters.until {
        query.push(" and taken < ").push_bind(DateTime::from(until.end).to_sqlx());
    }
    if !filters.labels.is_empty() {
        query.push(" and labels @> ").push_bind(filters.labels.clone());
    }
    if !filters.without_labels.is_empty() {
        query.push(" and (labels && ").push_bind(filters.without_labels.clone()).push(") is not true");
    }
    filters.min_scores.iter().for_each(|wanted| push_min_score(query, album, wanted));
    for (column, labels) in [("scenes", &filters.scenes[..]), ("subjects", filters.subject.as_slice())] {
        for label in labels {
            query.push(" and ").push_bind(label.trim().to_lowercase()).push(" = any(").push(column).push(")");
        }
    }
    for places in filters.places.iter().chain(&filters.typed_places) {
        let whole = |it: &PlaceName| {
            format!("{}|{}|{}|{}", it.town, it.city, it.region.as_deref().unwrap_or_default(), it.country)
        };
        query
            .push(" and town = any(")
            .push_bind(Vec::from_iter(places.iter().map(|place| place.town.clone())));
        query.push(") and concat(town, '|', city, '|', region, '|', country) = any(");
        query.push_bind(Vec::from_iter(places.iter().map(whole))).push(")");
    }
    for pattern in &filters.written {
        query.push(" and strpos(words, ").push_bind(pattern.clone()).push(") > 0");
    }
    filters.ages.iter().for_each(|aged| push_age(query, album, aged));
    if let Some(kind) = filters.kind {
        query.push(" and kind = ").push_bind(variant_name(kind)).push("::media_kind");
    }
    if let Some(burst) = filters.burst {
        query.push(" and burst_id = ").push_bind(burst.0);
    }
    if filters.smiling {
        query.push(" and smiling");
    }
}

/// The precisions are those of `known_day`.
fn push_age(query: &mut QueryBuilder<Postgres>, album: AlbumId, Aged { people, ages }: &Aged) {
    query.push(" and date_precision in ('second', 'hours', 'day') and medium_id in (");
    query.push(
        "select medium_id from people join faces on faces.album_id = people.album_id and person_id = id",
    );
    query.push(" where people.album_id = ").push_bind(album.0);
    query.push(" and id = any(").push_bind(Vec::from_iter(people.iter().map(|person| person.0)));
    query.push(") and taken >= birth_date + make_interval(months => ").push_bind(ages.first_month as i32);
    query
        .push(") and taken < birth_date + make_interval(months => ")
        .push_bind(ages.end_month as i32)
        .push("))");
}

/// It reads the published result itself. In a path, `[*]` takes a value that is no list as it is.
fn push_min_score(
    query: &mut QueryBuilder<Postgres>,
    album: AlbumId,
    MinScore { step, label, least }: &MinScore,
) {
    query.push(
        " and exists (select from (select medium_id as medium, results as published) own, step_results,",
    );
    query.push(" jsonb_path_query(output::jsonb, '$[*][*]') item where album_id = ").push_bind(album.0);
    query
        .push(" and medium_id = medium and step_id = any(published) and lower(step) = ")
        .push_bind(step.clone());
    let score = match label {
        Some(label) => {
            // The database's own locale may know no letters beyond ASCII.
            query
                .push(" and lower(trim(item ->> 'label') collate \"und-x-icu\") = ")
                .push_bind(label.clone());
            "item -> 'score'"
        }
        None => "item",
    };
    query.push(format_args!(" and jsonb_typeof({score}) = 'number' and {score} >= to_jsonb("));
    query.push_bind(*least).push("))");
}
