//! Gathering what two pipelines made of the same media, and how often each fails.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use futures::stream::BoxStream;
use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::analysis::Prompts;
use mekiki_domain::comparison::keepsakes::{self, KeepsakeChange};
use mekiki_domain::comparison::{Pair, Published, Said, Sample, Side, abridged, identities};
use mekiki_domain::findings::Embedding;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::person::Anchor;
use mekiki_domain::pipeline::{Registered, SCENE};
use mekiki_domain::results::Outputs;
use mekiki_domain::rollout::Errors;
use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgExecutor, query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::pipelines::read_pipelines;
use crate::{Result, Store, StoreError, unwrap_json};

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

struct Analysed {
    medium: Published,
    /// The output, the milliseconds, the embeddings and the output's bytes, by version.
    results: BTreeMap<String, (Value, f64, Vec<Embedding>, usize)>,
}

/// A version, and then as in [`Analysed::results`].
type ResultRow = (String, Value, f32, Json<Vec<Embedding>>, i32);

/// What these pipelines made of those media that are published, one at a time.
fn analysed<'a>(
    database: impl PgExecutor<'a> + 'a,
    media: impl Iterator<Item = (Uuid, Uuid)>,
    pipelines: &[&Registered],
) -> BoxStream<'a, sqlx::Result<Analysed>> {
    let (albums, media): (Vec<_>, Vec<_>) = media.unzip();
    let versions = Vec::from_iter(pipelines.iter().flat_map(|pipeline| pipeline.versions.values().cloned()));
    let rows = query! {
        r#"select own.album_id, own.medium_id, burst_id, burst_time(own) as taken, pinned_at is not null as "pinned!",
                  own.taken::date as "day!",
                  (select name from uploads where album_id = own.album_id and medium_id = own.medium_id
                   order by motion, created_at limit 1) as "file!",
                  array(select (anchor, person_id, false) from statements
                        where album_id = own.album_id and medium_id = own.medium_id and not is_them
                        union all select (face::jsonb, person_id, true)
                        from faces join published_faces using (album_id, medium_id, item) join people using (album_id)
                        where album_id = own.album_id and medium_id = own.medium_id and people.id = person_id
                          and confirmed) as "said!: Vec<(Json<Anchor>, Uuid, bool)>",
                  array(select (version, output, milliseconds, to_json(array(select to_json(embedding::real[]) from unnest(embeddings[:64]) embedding)),
                                octet_length(output::text))
                        from step_results where album_id = own.album_id and medium_id = own.medium_id and version = any($3)
                        order by revision) as "results!: Vec<ResultRow>"
           from unnest($1::uuid[], $2::uuid[]) chosen (album_id, medium_id) join publications own using (album_id, medium_id)
           join media on media.album_id = own.album_id and media.id = own.medium_id"#,
        &albums, &media, &versions
    };
    let said = |(Json(anchor), person, is_them)| Said { anchor, person_id: PersonId(person), is_them };
    let result = |(version, output, ms, Json(embeddings), bytes): ResultRow| {
        (version, (output, ms.into(), embeddings, bytes as usize))
    };
    let analysed = rows.map(move |row| Analysed {
        medium: Published {
            album_id: row.album_id.into(),
            medium_id: row.medium_id.into(),
            file: row.file,
            day: row.day.into(),
            burst_id: row.burst_id.map(Into::into),
            taken: row.taken.map(Into::into),
            pinned: row.pinned,
            said: row.said.into_iter().map(said).collect(),
        },
        results: row.results.into_iter().map(result).collect(),
    });
    analysed.fetch(database)
}

impl Analysed {
    fn bytes(&self) -> usize {
        self.results.values().map(|(.., bytes)| bytes).sum()
    }

    /// What a decision reads stays whole.
    fn abridge(&mut self, pipelines: [&Registered; 2]) {
        let is_read =
            |step: &str| pipelines.iter().any(|pipeline| pipeline.decisions.steps().any(|read| read == step));
        let steps =
            pipelines.into_iter().flat_map(|pipeline| pipeline.steps().map(move |step| (pipeline, step)));
        for (pipeline, step) in
            steps.filter(|(pipeline, step)| pipeline.external(step).is_some() && !is_read(step))
        {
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
        let (_, analysis) = outputs.combine(pipeline, embeddings.get(SCENE)?, prompts).ok()?;
        Some(Side { analysis, outputs, embeddings, step_ms })
    }
}

impl Store {
    /// The newest media that the candidate shadowed, or publishes beside a shadow of the baseline.
    pub async fn sample(&self, baseline: &Registered, candidate: &Registered) -> Result<Sample> {
        let prompts = [self.scene_prompts(baseline).await?, self.scene_prompts(candidate).await?];
        let chosen = query! {
            r#"select album_id, medium_id, pipeline, error,
                    exists (select from shadows where album_id = own.album_id and medium_id = own.medium_id
                            and pipeline in ($1, $2) and state = 'pending' and not follows_up) as "is_pending!"
             from (
                 select distinct on (medium_id) * from (
                     select shadows.* from shadows join publications using (album_id, medium_id)
                     where state <> 'dropped' and not follows_up
                       and (shadows.pipeline = $2 or (shadows.pipeline = $1 and publications.pipeline = $2))
                     order by id desc limit $3) newest order by medium_id) own order by id desc"#,
            baseline.name, candidate.name, WINDOW
        };
        let chosen = chosen.fetch_all(&self.pool).await?;
        let (mut sample, mut read, mut held) = (Sample::default(), 0, 0);
        for batch in chosen.chunks(MEDIA_A_QUERY) {
            if read >= MOST_BYTES_READ || held >= MOST_BYTES_HELD {
                break;
            }
            let media = batch.iter().map(|shadow| (shadow.album_id, shadow.medium_id));
            let mut rows = analysed(&self.pool, media, &[baseline, candidate]);
            while let Some(mut row) = rows.try_next().await? {
                read += row.bytes();
                row.abridge([baseline, candidate]);
                let bytes = row.bytes();
                let sides =
                    row.side(baseline, prompts[0].as_ref()).zip(row.side(candidate, prompts[1].as_ref()));
                let shadow = batch.iter().find(|shadow| shadow.medium_id == row.medium.medium_id.0);
                let Some(shadow) = shadow.filter(|_| held < MOST_BYTES_HELD) else { continue };
                match (sides, &shadow.error) {
                    (Some(sides), _) if !shadow.is_pending => {
                        held += bytes;
                        sample.pairs.push(Pair { medium: row.medium, sides: sides.into() })
                    }
                    (None, Some(error)) if shadow.pipeline == candidate.name => {
                        *sample.errors.entry(error.code.clone()).or_default() += 1
                    }
                    _ => sample.pending += u64::from(shadow.is_pending),
                }
            }
        }
        Ok(sample)
    }

    /// What would change in the keepsakes that these media bear on most.
    pub async fn keepsake_changes(&self, pairs: &[Pair]) -> Result<Vec<KeepsakeChange>> {
        let albums = Vec::from_iter(pairs.iter().map(|pair| pair.medium.album_id.0));
        let existing = query_scalar!("select document from keepsakes where album_id = any($1)", &albums);
        let mut changes = Vec::new();
        for keepsake in keepsakes::most_affected(pairs, &unwrap_json(existing.fetch_all(&self.pool).await?)) {
            let pool = self.candidates(&keepsake, None, None).await?;
            changes.extend(keepsakes::change_in(&keepsake, pool, pairs));
        }
        Ok(changes)
    }

    /// What a pipeline made of a medium, whether or not that is published.
    pub async fn side(&self, album: AlbumId, medium: MediumId, pipeline: &Registered) -> Result<Side> {
        let medium = self.files(AlbumView::whole(album), medium).await?.id;
        let row = analysed(&self.pool, [(album.0, medium.0)].into_iter(), &[pipeline]).try_next().await?;
        let prompts = self.scene_prompts(pipeline).await?;
        row.and_then(|row| row.side(pipeline, prompts.as_ref())).ok_or(StoreError::NotFound)
    }

    /// Among the newest media that were queued for a pipeline since a time.
    pub async fn errors(&self, pipeline: &str, since: Timestamp, count_rejections: bool) -> Result<Errors> {
        let errors = query! {
            r#"select count(*) filter (where failed or state <> 'pending') as "media!", count(*) filter (where failed) as "failed!"
               from (select state, failures > 0 or (error -> 'suspected_at') is not null or (state = 'rejected' and $3) or
                            (state = 'pending' and not bulk and queued_at < now() - make_interval(secs => $4)) as failed
                     from media where pipeline = $1 and queued_at >= $2 order by queued_at desc limit $5) newest"#,
            pipeline, since.to_sqlx(), count_rejections, STUCK_SECONDS, WINDOW
        }
        .fetch_one(&self.pool)
        .await?;
        Ok(Errors { media: errors.media as u64, failed: errors.failed as u64 })
    }
}

impl LockedAlbum {
    /// Whether the target's face embeddings go against the names and corrections in this album.
    pub async fn is_contradicted_by(&mut self, target: &Registered) -> Result<bool> {
        let own = self.policy().await?.last_published.ok_or(StoreError::UnknownPipeline)?;
        let own =
            read_pipelines(&mut *self.tx, Some(&own)).await?.pop().ok_or(StoreError::UnknownPipeline)??;
        let named = query_scalar! {
            r#"select medium_id as "id!" from (
                   select medium_id, 0 as rank from statements where album_id = $1 and is_them is not null
                   union all select medium_id, rank + 1 from exemplars join people using (album_id)
                   where album_id = $1 and id = person_id and confirmed) named
               group by medium_id order by min(rank) limit $2"#,
            self.id, MOST_NAMED_MEDIA
        };
        let media = named.fetch_all(&mut *self.tx).await?.into_iter().map(|medium| (self.id, medium));
        let rows: Vec<_> = analysed(&mut *self.tx, media, &[&own, target]).try_collect().await?;
        let pairs = rows.into_iter().filter_map(|row| {
            Some(Pair { sides: [row.side(&own, None)?, row.side(target, None)?], medium: row.medium })
        });
        Ok(identities::contradicts_users(&Vec::from_iter(pairs), [own.faces.grouping, target.faces.grouping]))
    }
}
