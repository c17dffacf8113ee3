//! Ordering media by how like an embedding they are. A few bits of each medium make a shortlist, and only
//! the shortlist's embeddings are read.

use std::collections::{BTreeMap, HashMap, HashSet};

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::MediumId;
use mekiki_domain::search::{Filters, Matching, Words};
use pgvector::Vector;
use sqlx::{Postgres, QueryBuilder, query};
use uuid::Uuid;

use super::push_matching;
use crate::{Result, Store, StoreError};

const MOST_ALIKE: usize = 200;
/// Words and pictures lie far apart, so their bits agree only roughly and the list must be long.
const SHORTLIST_FOR_WORDS: i64 = 8000;
const SHORTLIST_BY_SKETCH: i64 = 600;

/// A query is cut into bits at each of these multiples of its median size, so that its large values count more.
const CUTS: [f32; 4] = [-2.2, -0.75, 0.75, 2.2];

pub(super) struct Hit {
    pub medium: MediumId,
    /// The second of a video that matches best.
    pub at: Option<f64>,
    similarity: f64,
}

enum Shortlist {
    BySketch(i64),
    BySignature(String),
}

impl Store {
    /// How many media have their scene from each model, by its SHA-256.
    pub async fn scene_models(&self, view: AlbumView) -> Result<BTreeMap<String, i64>> {
        let counts = query! {
            r#"select model as "model!", sum(count)::bigint as "count!" from (
                   select scene_result, count(*) from publications where album_id = $1 group by 1
                   union all select scene_result, -1 from publications
                   where album_id = $1 and not $2 and medium_id in (select id from media where album_id = $1 and hidden)) counted
               join step_revisions on id = scene_result group by model"#,
            view.album.0, view.shows_hidden
        };
        Ok(BTreeMap::from_iter(counts.map(|row| (row.model, row.count)).fetch_all(&self.pool).await?))
    }

    /// The best first. `None` where the filters ask for no such order.
    pub(super) async fn ranked(&self, view: AlbumView, filters: &Filters) -> Result<Option<Vec<Hit>>> {
        let alike = match filters.like {
            Some(like) => Some(self.most_alike(view, filters, like).await?),
            None => None,
        };
        let Some(Matching { written, words, scene }) = &filters.description else { return Ok(alike) };
        let alike = alike.map(|hits| HashSet::<_>::from_iter(hits.iter().map(|hit| hit.medium)));
        let is_alike = |hit: &Hit| alike.as_ref().is_none_or(|alike| alike.contains(&hit.medium));
        let by_words = async {
            let Some(Words { model, embedding, thresholds }) = words else {
                return Ok::<_, StoreError>(Vec::new());
            };
            let mut hits = self
                .nearest(view, filters, model, embedding, Shortlist::BySketch(SHORTLIST_FOR_WORDS))
                .await?;
            hits.retain(is_alike);
            let near_best = hits.first().map_or(0.0, |best| best.similarity - thresholds.furthest_behind);
            hits.retain(|hit| hit.similarity >= near_best.max(thresholds.least_similarity));
            Ok(hits)
        };
        let also = async |wanted: Option<Filters>| -> Result<_> {
            let Some(filters) = wanted else { return Ok(Vec::new()) };
            let (media, _) = self.newest(view, &filters, None, i64::MAX).await?;
            Ok(Vec::from_iter(media.into_iter().map(|(medium, at)| Hit { medium, at, similarity: 0.0 })))
        };
        let with_words = (!written.is_empty())
            .then(|| Filters { written: [&filters.written[..], written].concat(), ..filters.clone() });
        let with_label = scene.as_ref().map(|scene| Filters {
            scenes: [&filters.scenes[..], std::slice::from_ref(scene)].concat(),
            ..filters.clone()
        });
        let (written, by_words, labelled) = tokio::try_join!(also(with_words), by_words, also(with_label))?;
        let seconds = HashMap::<_, _>::from_iter(by_words.iter().map(|hit| (hit.medium, hit.at)));
        let mut seen = HashSet::new();
        let hits = written
            .into_iter()
            .chain(by_words)
            .chain(labelled)
            .filter(|hit| is_alike(hit) && seen.insert(hit.medium));
        Ok(Some(hits.map(|hit| Hit { at: seconds.get(&hit.medium).copied().flatten(), ..hit }).collect()))
    }

    async fn most_alike(&self, view: AlbumView, filters: &Filters, like: MediumId) -> Result<Vec<Hit>> {
        let like = self.files(view, like).await?.id;
        let own = query! {
            r#"select model as "model!", embedding::vector as "embedding!", case when sketches is null then signature::text end as signature
               from published_scenes where album_id = $1 and medium_id = $2"#,
            view.album.0, like.0
        };
        let Some(own) = own.fetch_optional(&self.pool).await? else { return Ok(Vec::new()) };
        let shortlist =
            own.signature.map_or(Shortlist::BySketch(SHORTLIST_BY_SKETCH), Shortlist::BySignature);
        let hits =
            self.nearest(view, filters, &own.model, own.embedding.as_slice(), shortlist).await?.into_iter();
        Ok(hits
            .filter(|hit| hit.medium != like)
            .take(MOST_ALIKE)
            .map(|hit| Hit { at: None, ..hit })
            .collect())
    }

    async fn nearest(
        &self,
        view: AlbumView,
        filters: &Filters,
        model: &str,
        embedding: &[f32],
        shortlist: Shortlist,
    ) -> Result<Vec<Hit>> {
        let mut query =
            QueryBuilder::new("select medium_id, similarity, at from (select medium_id, kind, scene_result");
        match shortlist {
            Shortlist::BySketch(length) => {
                push_matching(&mut query, view, filters);
                query.push(" and sketches is not null order by case when cardinality(sketches) = 1 then ");
                push_distance(&mut query, "sketches[1]", embedding);
                query.push(" else (select min(");
                push_distance(&mut query, "sketch", embedding);
                query.push(") from unnest(sketches) sketch) end, medium_id limit ").push_bind(length);
            }
            Shortlist::BySignature(signature) => {
                // The inner query reads an index alone, which lacks the scene's result.
                query.push(" from publications where album_id = ").push_bind(view.album.0);
                query.push(" and medium_id in (select medium_id");
                push_matching(&mut query, view, filters);
                query
                    .push(" order by signature <~> (select ")
                    .push_bind(signature)
                    .push("::varbit), medium_id limit ");
                query.push_bind(MOST_ALIKE as i64 + 1).push(")");
            }
        }
        query.push(
            ") shortlist, lateral (
                 select similarity, case when kind = 'video' then (
                            select (view ->> 'at')::float8 from json_array_elements(output) view
                            where (view ->> 'embedding')::int = place - 1) end as at
                 from results, lateral (select place, -(embedding <#> ",
        );
        query.push_bind(Vector::from(embedding.to_vec())).push(
            "::halfvec) as similarity from unnest(embeddings) with ordinality as frame (embedding, place)
               where vector_dims(embedding) = ",
        );
        query.push_bind(embedding.len() as i32).push(") frames");
        query
            .push(" where medium_id = shortlist.medium_id and step_id = scene_result and album_id = ")
            .push_bind(view.album.0);
        query.push(" order by similarity desc limit 1) scene");
        query.push(" where scene_result = any(array(select id from step_revisions where model = ");
        query.push_bind(model).push(")) order by similarity desc, medium_id");
        let rows: Vec<(Uuid, f64, Option<f64>)> = self.planned_each_time(query.build_query_as()).await?;
        Ok(rows
            .into_iter()
            .map(|(medium, similarity, at)| Hit { medium: MediumId(medium), at, similarity })
            .collect())
    }
}

/// In how many bits a sketch differs from the embedding's, over all [`CUTS`].
fn push_distance(query: &mut QueryBuilder<Postgres>, sketch: &'static str, embedding: &[f32]) {
    let mut sizes = Vec::from_iter(embedding.iter().map(|value| value.abs()));
    sizes.sort_by(f32::total_cmp);
    query.push("0");
    for cut in CUTS.map(|cut| cut * sizes[sizes.len() / 2]) {
        let bits = String::from_iter(embedding.iter().map(|&value| if value > cut { '1' } else { '0' }));
        // The cast from text is not folded into a constant, so it is made a subquery that runs once.
        query.push(format_args!(" + ({sketch} <~> (select ")).push_bind(bits).push("::varbit))");
    }
}
