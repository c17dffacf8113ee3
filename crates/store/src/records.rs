//! Reading media: records, and where their pictures are.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use mekiki_domain::access::AlbumView;
use mekiki_domain::capture::Captured;
use mekiki_domain::findings::{Bodies, Face};
use mekiki_domain::ids::{AlbumId, BurstId, MediumId, PersonId, UploadId};
use mekiki_domain::media_info::{Cause, Location, MediaInfo};
use mekiki_domain::person::age_in_months;
use mekiki_domain::pipeline::Stamp;
use mekiki_domain::places::PlaceName;
use mekiki_domain::record::{BurstPlace, Content, DrawnFace, Page, Record, SeenFace, Status, UploadIds};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::people::known_day;
use crate::publishing::Summary;
use crate::{Original, Paging, Result, Store, StoreError, variant_name};

/// A query for the rows behind records, as the view in `$1` and `$2` shows them, open for further conditions.
macro_rules! select_records {
    ($rest:literal) => {
        concat!(
            "select position, json_build_object(
                 'id', id, 'state', state, 'error', error, 'pipeline', pipeline, 'uploads', uploads.summary,
                 'album_id', album_id, 'album_external_id', (select external_id from albums where id = $1),
                 'favorite', favorite, 'hidden', hidden, 'missing', missing, 'pinned', pinned_at is not null,
                 'published', (select json_build_object(
                     'pipeline', own.pipeline, 'core', core, 'outputs', coalesce(added, '{}'), 'summary', own.summary,
                     'captured', captured(own), 'burst_id', burst_id, 'best', best, 'at', published_at,
                     'location', location, 'place', place_name(own),
                     'burst_size', (select count(*) from publications where album_id = $1 and burst_id = own.burst_id
                                    and (select not missing and ($2 or not hidden) from media shot where album_id = $1 and shot.id = medium_id)),
                     'burst_hidden', case when $2 and burst_id is not null then (
                         select count(*) from publications where album_id = $1 and burst_id = own.burst_id
                         and (select hidden and not missing from media shot where album_id = $1 and shot.id = medium_id)) else 0 end,
                     'drawn', array(select drawn || jsonb_build_object('person', people.id)
                                    from faces join people on people.album_id = $1 and people.id = person_id
                                    where faces.album_id = $1 and medium_id = media.id and drawn is not null
                                      and ($2 or not people.hidden) order by item),
                     'people', array(select json_build_array(people.id, birth_date)
                                     from faces left join people on people.album_id = $1 and people.id = person_id
                                                                and ($2 or not people.hidden)
                                     where faces.album_id = $1 and medium_id = media.id order by item))
                     from publications own, lateral (
                         select json_object_agg(step, output) filter (where step in ('prepare', 'faces', 'pose')) as core,
                                json_object_agg(step, output) filter (where step not in ('prepare', 'faces', 'pose', 'scene')) as added
                         from step_results where album_id = $1 and medium_id = media.id and step_id = any(own.results)) found
                     where album_id = $1 and medium_id = media.id))
             from media, lateral (
                 select json_build_object(
                     'file', (array_agg(name order by motion, created_at))[1], 'sha256', (array_agg(sha256 order by created_at desc) filter (where not motion))[1],
                     'ids', json_agg(array[id::text, external_id] order by motion, created_at), 'live', bool_or(motion)) as summary
                 from uploads where album_id = $1 and medium_id = media.id) uploads
             where album_id = $1 and ($2 or not hidden) ",
            $rest
        )
    };
}

#[derive(Deserialize)]
struct RecordRow {
    id: MediumId,
    album_id: AlbumId,
    album_external_id: Option<String>,
    state: Status,
    error: Option<Cause>,
    pipeline: String,
    uploads: UploadsSummary,
    favorite: bool,
    hidden: bool,
    missing: bool,
    pinned: bool,
    published: Option<PublicationRow>,
}

#[derive(Deserialize)]
struct UploadsSummary {
    file: String,
    sha256: Option<String>,
    ids: Vec<(UploadId, Option<String>)>,
    live: bool,
}

#[derive(Deserialize)]
struct PublicationRow {
    at: Timestamp,
    pipeline: String,
    core: CoreOutputs,
    outputs: BTreeMap<String, serde_json::Value>,
    summary: Summary,
    captured: Captured,
    location: Option<Location>,
    place: Option<PlaceName>,
    burst_id: Option<BurstId>,
    best: bool,
    burst_size: u32,
    burst_hidden: u32,
    drawn: Vec<DrawnFace>,
    /// For each face.
    people: Vec<(Option<PersonId>, Option<Date>)>,
}

#[derive(Deserialize)]
struct CoreOutputs {
    prepare: MediaInfo,
    faces: Vec<Face>,
    #[serde(default)]
    pose: Bodies,
}

#[derive(Deserialize)]
pub struct MediumFiles {
    pub id: MediumId,
    /// In the order in which to try them.
    pub originals: Vec<Original>,
    /// EXIF's value from a sidecar.
    pub orientation: Option<u8>,
    /// These are known once the medium is published.
    pub mime_type: Option<String>,
    pub plays_as_is: bool,
    pub prepare: Option<Stamp>,
    /// Only where it has a face.
    pub faces: Option<Stamp>,
}

impl RecordRow {
    fn shown_in(self, view: AlbumView) -> Record {
        let RecordRow {
            id,
            state,
            error,
            pipeline,
            uploads,
            favorite,
            hidden,
            missing,
            pinned,
            published,
            ..
        } = self;
        let UploadsSummary { file, sha256, ids, live } = uploads;
        let record = Record {
            id,
            external_id: ids.iter().find_map(|(_, external_id)| external_id.clone()),
            album_id: self.album_id,
            album_external_id: self.album_external_id,
            uploads: ids.into_iter().map(|(id, external_id)| UploadIds { id, external_id }).collect(),
            sha256,
            analyzed_at: published.as_ref().map(|published| published.at),
            embeddings: None,
            file,
            status: state,
            error,
            pipeline,
            favorite,
            hidden,
            missing,
            content: Content::default(),
        };
        let Some(PublicationRow {
            pipeline,
            core,
            outputs,
            summary,
            captured,
            location,
            place,
            burst_id,
            best,
            burst_size,
            burst_hidden,
            drawn,
            people,
            ..
        }) = published
        else {
            return record;
        };
        let CoreOutputs { prepare: info, faces, pose } = core;
        let day = known_day(&captured);
        let seen = |(face, (person, born)): (_, (_, Option<Date>))| SeenFace {
            face,
            person,
            age_months: born.zip(day).and_then(|(born, day)| age_in_months(born, day)),
        };
        let content = Content {
            kind: Some(info.kind),
            width: Some(info.size.width),
            height: Some(info.size.height),
            duration: info.duration,
            captured: Some(captured),
            location: location.or(info.location).filter(|_| view.shows_originals),
            place,
            damaged: info.damaged,
            camera: info.camera,
            live,
            faces: faces.into_iter().zip(people).map(seen).collect(),
            drawn_faces: drawn,
            poses: pose.poses,
            subjects: pose.subjects,
            scenes: summary.scenes,
            focal_box: None,
            quality: Some(summary.quality),
            best_second: summary.best_second,
            outputs,
            burst: burst_id.filter(|_| burst_size > 1 && !missing).map(|id| BurstPlace {
                id,
                best,
                pinned: pinned && best,
                size: burst_size,
                hidden: burst_hidden,
            }),
        };
        // A published analysis stays whole, whatever a later generation is going through.
        Record {
            status: Status::Analyzed,
            error: None,
            pipeline,
            content: content.with_focal_box(),
            ..record
        }
    }
}

impl Store {
    /// In the order of `ids`, with `None` for those that the album does not have. Aliases answer too.
    pub async fn records(&self, view: AlbumView, ids: &[MediumId]) -> Result<Vec<Option<Record>>> {
        let rows: Vec<Option<Json<RecordRow>>> = sqlx::query_scalar(concat!(
            "select record from unnest($3) with ordinality as wanted (id, place) left join lateral (",
            // `medium_of` written out, since Postgres cannot inline it and its call is a sixth of the time.
            select_records!("and media.id = coalesce((select medium_id from aliases where album_id = $1 and id = wanted.id), wanted.id)"),
            // Keeps the planner from building all records of an album that it takes for small.
            " offset 0",
            ") found (position, record) on true order by place"
        ))
        .bind(view.album.0)
        .bind(view.shows_hidden)
        .bind(ids.iter().map(|id| id.0).collect::<Vec<_>>())
        .fetch_all(&self.pool)
        .await?;
        Ok(rows.into_iter().map(|row| row.map(|row| row.0.shown_in(view))).collect())
    }

    pub async fn record(&self, view: AlbumView, id: MediumId) -> Result<Record> {
        self.records(view, &[id]).await?.pop().flatten().ok_or(StoreError::NotFound)
    }

    /// Far cheaper than reading the record, for callers that wait.
    pub async fn is_pending(&self, view: AlbumView, id: MediumId) -> Result<bool> {
        Ok(sqlx::query_scalar(
            "select exists (select from media where album_id = $1 and state = 'pending' and ($3 or not hidden)
                            and id = medium_of($1, $2))",
        )
        .bind(view.album.0)
        .bind(id.0)
        .bind(view.shows_hidden)
        .fetch_one(&self.pool)
        .await?)
    }

    /// In the order of arrival.
    pub async fn list_records(&self, view: AlbumView, paging: Paging) -> Result<Page<Record>> {
        self.records_with(view, None, paging).await
    }

    /// As [`Store::list_records`], but only those that show this status. A new upload may be a hidden picture, so a
    /// read key's list has it only once its analysis has ended.
    pub async fn records_with(
        &self,
        view: AlbumView,
        status: Option<Status>,
        paging: Paging,
    ) -> Result<Page<Record>> {
        let rows = sqlx::query_as(select_records!(
            "and ($2 or state <> 'pending' or exists (select from publications where album_id = $1 and medium_id = media.id))
             and position > $3 and ($5::medium_state is null or $5::medium_state = case
                 when state = 'analyzed' or exists (select from publications where album_id = $1 and medium_id = media.id)
                 then 'analyzed' else state end)
             order by position limit $4"
        ))
            .bind(view.album.0)
            .bind(view.shows_hidden)
            .bind(paging.after)
            .bind(paging.limit).bind(status.map(variant_name))
            .fetch_all(&self.pool)
            .await?;
        let page: Page<RecordRow> = paging.page(rows);
        Ok(Page { items: page.items.into_iter().map(|row| row.shown_in(view)).collect(), next: page.next })
    }

    /// Only its publication shows that a medium is no hidden picture, so a read key gets nothing before that.
    pub async fn files(&self, view: AlbumView, id: MediumId) -> Result<MediumFiles> {
        let files: Option<Json<MediumFiles>> = sqlx::query_scalar(
            "select json_build_object(
                 'id', id,
                 'mime_type', (select output -> 'mime_type' from results
                               where album_id = $1 and medium_id = media.id and step_id = prepare_result),
                 'plays_as_is', exists (select from results where album_id = $1 and medium_id = media.id
                                        and step_id = prepare_result and output ->> 'plays_as_is' = 'true'),
                 'prepare', (select to_json(step_revisions) from step_revisions where id = prepare_result),
                 'faces', (select to_json(step_revisions) from step_revisions where id = faces_result
                           and exists (select from faces where album_id = $1 and medium_id = media.id)),
                 'originals', array(select to_json(own) from originals_of($1, media.id) own), 'orientation', orientation)
             from media left join publications on publications.album_id = $1 and medium_id = id
             where media.album_id = $1 and id = medium_of($1, $2) and ($3 or (not hidden and medium_id is not null))",
        )
        .bind(view.album.0)
        .bind(id.0)
        .bind(view.shows_hidden)
        .fetch_optional(&self.pool)
        .await?;
        Ok(files.ok_or(StoreError::NotFound)?.0)
    }
}

impl MediumFiles {
    pub fn is_video(&self) -> bool {
        self.mime_type.as_ref().is_some_and(|kind| kind.starts_with("video/"))
    }

    /// The originals of a video, or those of a Live Photo's video half.
    pub fn videos(mut self) -> Vec<Original> {
        let motion = !self.is_video();
        self.originals.retain(|original| original.motion == motion);
        self.originals
    }
}

impl LockedAlbum {
    /// One that is named twice, also by an alias, comes once.
    pub async fn resolve_each(&mut self, ids: &[MediumId]) -> Result<Vec<MediumId>> {
        let mut media = Vec::new();
        for &id in ids {
            let medium = self.resolve(id).await?;
            if !media.contains(&medium) {
                media.push(medium);
            }
        }
        Ok(media)
    }

    /// The medium of this album that has this id or alias.
    pub async fn resolve(&mut self, id: MediumId) -> Result<MediumId> {
        let found: Option<Uuid> = sqlx::query_scalar(
            "select id from media
             where album_id = $1 and id = medium_of($1, $2)",
        )
        .bind(self.album.id.0)
        .bind(id.0)
        .fetch_optional(&mut *self.tx)
        .await?;
        found.map(MediumId).ok_or(StoreError::NotFound)
    }
}
