//! Counting what a search finds, and what each other choice of a filter would find.

use mekiki_domain::access::AlbumView;
use mekiki_domain::search::{Facets, Filters};
use sqlx::QueryBuilder;
use sqlx::types::Json;

use crate::{Result, Store};

/// An operator's step may give each medium labels of its own.
const MOST_LABELS: usize = 500;

impl Store {
    /// Each list is counted without its own filter, since choosing from it replaces that filter.
    pub async fn facets(&self, view: AlbumView, filters: &Filters) -> Result<Facets> {
        let filters = &self.without_hidden_people(view, filters.clone()).await?;
        let (mut facets, same) = (self.count(view, filters).await?, || filters.clone());
        if filters.period.is_some() || filters.until.is_some() {
            facets.months = self.count(view, &Filters { period: None, until: None, ..same() }).await?.months;
        }
        if !filters.scenes.is_empty() {
            facets.scenes = self.count(view, &Filters { scenes: Vec::new(), ..same() }).await?.scenes;
        }
        if filters.subject.is_some() {
            facets.subjects = self.count(view, &Filters { subject: None, ..same() }).await?.subjects;
        }
        if filters.places.is_some() {
            facets.places = self.count(view, &Filters { places: None, ..same() }).await?.places;
        }
        if !filters.labels.is_empty() {
            facets.labels = self.count(view, &Filters { labels: Vec::new(), ..same() }).await?.labels;
        }
        Ok(facets)
    }

    async fn count(&self, view: AlbumView, filters: &Filters) -> Result<Facets> {
        let mut query = QueryBuilder::new(
            "with shown as (select burst_id, taken, scenes, subjects, labels, city, region, country",
        );
        self.push_found(&mut query, view, filters).await?;
        let count = match filters.best {
            true => "count(*) - count(burst_id) + count(distinct burst_id)",
            false => "count(*)",
        };
        query.push(format_args!(
            ") select jsonb_build_object(
                 'total', (select {count} from shown),
                 'months', array(select jsonb_build_object('value', to_char(month, 'YYYY-MM'), 'count', {count})
                                 from shown, date_trunc('month', taken) month group by month order by month desc),
                 'scenes', array(select jsonb_build_object('value', label, 'count', {count})
                                 from shown, unnest(scenes) label group by label order by {count} desc, label),
                 'subjects', array(select jsonb_build_object('value', label, 'count', {count})
                                   from shown, unnest(subjects) label group by label order by {count} desc, label),
                 'places', array(select jsonb_build_object('value', concat_ws(', ', city, region, country), 'count', {count})
                                 from shown where city is not null group by country, rollup ((region, city))
                                 order by city is not null, {count} desc, country, city limit {MOST_LABELS}),
                 'labels', array(select jsonb_build_object('value', label, 'count', {count})
                                 from shown, unnest(labels) label group by label order by {count} desc, label limit {MOST_LABELS}))"
        ));
        let (Json(facets),) = self.planned_each_time(query.build_query_as()).await?.remove(0);
        Ok(facets)
    }
}
