//! Gathering what two pipelines made of the same media, and how often each fails.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::analysis::Prompts;
use mekiki_domain::comparison::{Pair, Published, Sample, Side, abridged, identities};
use mekiki_domain::findings::Embedding;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::ShadowState;
use mekiki_domain::media_info::Cause;
use mekiki_domain::pipeline::{Registered, SCENE};
use mekiki_domain::results::Outputs;
use mekiki_domain::rollout::Errors;
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

/// The newest so many media are looked at, which shows a shift of a few percent and stays quick.
const WINDOW: i64 = 2000;
/// Fewer are looked at where their outputs are large: so many bytes of JSON are read, and so many are held.
const MOST_BYTES_READ: usize = 128 << 20;
const MOST_BYTES_HELD: usize = 32 << 20;
/// A larger output of an external step is held only in the abridged form that a comparison reads.
const LARGEST_WHOLE_OUTPUT: usize = 2048;
const MEDIA_A_QUERY: usize = 50;
/// An upload that has waited this long counts as an error: a model that cannot be loaded fails nothing.
const STUCK_SECONDS: f64 = 600.0;

/// Of an album's media with named faces, so many are looked at before it changes its embedder.
const MOST_NAMED_MEDIA: i64 = 300;

/// A query for [`Analysed`], with the versions in `$1`, of the `chosen` media. Those have `shadow` as their third column.
macro_rules! select_analysed {
    ($chosen:literal) => {
        concat!(
            "select json_build_object(
                 'album_id', own.album_id, 'medium_id', own.medium_id, 'burst_id', burst_id, 'shadow', shadow,
                 'taken', case when kind = 'photo' and date_precision = 'second' then taken end, 'pinned', pinned_at is not null,
                 'said', array(
                     select json_build_object('anchor', anchor, 'person_id', person_id, 'is_them', false) from statements
                     where album_id = own.album_id and medium_id = own.medium_id and not is_them
                     union all select json_build_object('anchor', face, 'person_id', person_id, 'is_them', true)
                     from faces join published_faces using (album_id, medium_id, item) join people using (album_id)
                     where album_id = own.album_id and medium_id = own.medium_id and people.id = person_id and confirmed),
                 'results', (select coalesce(json_object_agg(version, json_build_array(output, milliseconds, array(
                                 select to_json(embedding::real[]) from unnest(embeddings[:64]) embedding), octet_length(output::text)) order by revision), '{}')
                             from step_results where album_id = own.album_id and medium_id = own.medium_id and version = any($1)))
             from (",
            $chosen,
            ") chosen (album_id, medium_id, shadow) join publications own using (album_id, medium_id)
             join media on media.album_id = own.album_id and media.id = own.medium_id"
        )
    };
}

#[derive(Deserialize)]
struct Analysed {
    #[serde(flatten)]
    medium: Published,
    shadow: Option<Shadow>,
    /// The output, the milliseconds, the embeddings and the output's bytes, by version.
    results: BTreeMap<String, (serde_json::Value, f64, Vec<Embedding>, usize)>,
}

#[derive(Deserialize)]
struct Shadow {
    pipeline: String,
    state: ShadowState,
    error: Option<Cause>,
}

impl Analysed {
    fn bytes(&self) -> usize {
        self.results.values().map(|(.., bytes)| bytes).sum()
    }

    fn abridge(&mut self, pipeline: &Registered) {
        for step in pipeline.steps().filter(|step| pipeline.external(step).is_some()) {
            let result = self.results.get_mut(&pipeline.versions[step]);
            if let Some((output, .., bytes)) = result.filter(|(.., bytes)| *bytes > LARGEST_WHOLE_OUTPUT) {
                *output = abridged(output);
                *bytes = output.to_string().len();
            }
        }
    }

    /// `None` if a required step has no result.
    fn side(&self, pipeline: &Registered, prompts: Option<&Prompts>) -> Option<Side> {
        let (mut outputs, mut embeddings, mut step_ms) =
            (Outputs::default(), BTreeMap::new(), BTreeMap::new());
        for (step, version) in &pipeline.versions {
            if let Some((output, ms, vectors, _)) = self.results.get(version) {
                outputs.0.insert(step.clone(), output.clone());
                embeddings.insert(step.clone(), vectors.clone());
                step_ms.insert(step.clone(), *ms);
            }
        }
        pipeline.required_steps().all(|step| outputs.0.contains_key(step)).then_some(())?;
        let (_, analysis) = outputs.combine(prompts.zip(embeddings.get(SCENE).map(Vec::as_slice))).ok()?;
        Some(Side { analysis, outputs, embeddings, step_ms })
    }
}

impl Store {
    /// The newest media that one of them shadowed and the other publishes.
    pub async fn sample(&self, baseline: &Registered, candidate: &Registered) -> Result<Sample> {
        let prompts = [self.scene_prompts(baseline).await?, self.scene_prompts(candidate).await?];
        let chosen = sqlx::query_as(
            "select album_id, medium_id, shadow from (
                 select distinct on (medium_id) id, album_id, medium_id, to_jsonb(newest) as shadow from (
                     select shadows.* from shadows join publications using (album_id, medium_id)
                     where state <> 'dropped' and not follows_up
                       and (shadows.pipeline = $2 or (shadows.pipeline = $1 and publications.pipeline = $2))
                     order by id desc limit $3) newest order by medium_id) own order by id desc",
        );
        let chosen: Vec<(Uuid, Uuid, serde_json::Value)> =
            chosen.bind(&baseline.name).bind(&candidate.name).bind(WINDOW).fetch_all(&self.pool).await?;
        let (mut sample, mut read, mut held) = (Sample::default(), 0, 0);
        for batch in chosen.chunks(MEDIA_A_QUERY) {
            if read >= MOST_BYTES_READ || held >= MOST_BYTES_HELD {
                break;
            }
            let (albums, media, shadows): (Vec<_>, Vec<_>, Vec<_>) = batch.iter().cloned().collect();
            let mut rows =
                sqlx::query_scalar::<_, Json<Analysed>>(select_analysed!("select * from unnest($2, $3, $4)"))
                    .bind([baseline.all_versions(), candidate.all_versions()].concat())
                    .bind(albums)
                    .bind(media)
                    .bind(shadows)
                    .fetch(&self.pool);
            while let Some(Json(mut row)) = rows.try_next().await? {
                read += row.bytes();
                [baseline, candidate].into_iter().for_each(|pipeline| row.abridge(pipeline));
                let bytes = row.bytes();
                let sides =
                    row.side(baseline, prompts[0].as_ref()).zip(row.side(candidate, prompts[1].as_ref()));
                let Some(Shadow { pipeline, state, error }) = row.shadow.filter(|_| held < MOST_BYTES_HELD)
                else {
                    continue;
                };
                match (sides, error) {
                    (Some(sides), _) if state != ShadowState::Pending => {
                        held += bytes;
                        sample.pairs.push(Pair { medium: row.medium, sides: sides.into() })
                    }
                    (None, Some(error)) if pipeline == candidate.name => {
                        *sample.errors.entry(error.code).or_default() += 1
                    }
                    _ => sample.pending += u64::from(state == ShadowState::Pending),
                }
            }
        }
        Ok(sample)
    }

    /// What a pipeline made of a medium, whether or not that is published.
    pub async fn side(&self, album: AlbumId, medium: MediumId, pipeline: &Registered) -> Result<Side> {
        let row = sqlx::query_scalar::<_, Json<Analysed>>(select_analysed!(
            "select $2, medium_of($2, $3), null::json"
        ));
        let row =
            row.bind(pipeline.all_versions()).bind(album.0).bind(medium.0).fetch_optional(&self.pool).await?;
        let prompts = self.scene_prompts(pipeline).await?;
        row.and_then(|row| row.side(pipeline, prompts.as_ref())).ok_or(StoreError::NotFound)
    }

    /// Among the newest media that were queued for a pipeline since a time.
    pub async fn errors(&self, pipeline: &str, since: Timestamp, count_rejections: bool) -> Result<Errors> {
        let Json(errors) = sqlx::query_scalar(
            "select jsonb_build_object('media', count(*) filter (where failed or state <> 'pending'),
                                       'failed', count(*) filter (where failed))
             from (select state, failures > 0 or (error -> 'suspected_at') is not null or (state = 'rejected' and $3) or
                          (state = 'pending' and not bulk and queued_at < now() - make_interval(secs => $4)) as failed
                   from media where pipeline = $1 and queued_at >= $2 order by queued_at desc limit $5) newest",
        )
        .bind(pipeline)
        .bind(since.to_sqlx())
        .bind(count_rejections)
        .bind(STUCK_SECONDS)
        .bind(WINDOW)
        .fetch_one(&self.pool)
        .await?;
        Ok(errors)
    }
}

impl LockedAlbum {
    /// Whether the target's face embeddings go against the names and corrections in this album.
    pub async fn is_contradicted_by(&mut self, target: &Registered) -> Result<bool> {
        let own = self.scalar("select to_jsonb(pipelines) from albums join pipelines on pipelines.name = pipeline where id = $1");
        let Json(own): Json<Registered> = own.fetch_one(&mut *self.tx).await?;
        let rows = sqlx::query_scalar::<_, Json<Analysed>>(select_analysed!(
            "select $2, medium_id, null::json from (
                 select medium_id, 0 as rank from statements where album_id = $2
                 union all select medium_id, rank + 1 from exemplars join people using (album_id)
                 where album_id = $2 and id = person_id and confirmed) named
             group by medium_id order by min(rank) limit $3"
        ));
        let rows = rows
            .bind([own.all_versions(), target.all_versions()].concat())
            .bind(self.album.id.0)
            .bind(MOST_NAMED_MEDIA);
        let pairs = rows.fetch_all(&mut *self.tx).await?.into_iter().filter_map(|Json(row)| {
            Some(Pair { sides: [row.side(&own, None)?, row.side(target, None)?], medium: row.medium })
        });
        Ok(identities::contradicts_users(&Vec::from_iter(pairs), [own.faces.grouping, target.faces.grouping]))
    }
}
