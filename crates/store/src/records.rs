//! Reading the records of media.

use jiff_sqlx::Date;
use mekiki_domain::access::AlbumView;
use mekiki_domain::capture::Captured;
use mekiki_domain::findings::{Bodies, Face};
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::language::Language;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::person::{Anchor, age_in_months};
use mekiki_domain::pipeline::{CORE_STEPS, POSE};
use mekiki_domain::record::{BurstPlace, Content, DrawnFace, Page, Record, SeenFace, Status, UploadIds};
use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgExecutor, query, query_scalar};
use uuid::Uuid;

use crate::dating::place_name;
use crate::lock::LockedAlbum;
use crate::{Paging, Result, Store, StoreError, Variant};

impl Store {
    /// In the order of `ids`, with `None` for those that the album does not have. Aliases answer too.
    pub async fn records(&self, view: AlbumView, ids: &[MediumId]) -> Result<Vec<Option<Record>>> {
        read_records(&self.pool, view, ids).await
    }

    pub async fn record(&self, view: AlbumView, id: MediumId) -> Result<Record> {
        self.records(view, &[id]).await?.pop().flatten().ok_or(StoreError::NotFound)
    }

    /// Far cheaper than reading the record, for callers that wait.
    pub async fn is_pending(&self, view: AlbumView, id: MediumId) -> Result<bool> {
        Ok(query_scalar! {
            r#"select exists (select from media where album_id = $1 and state = 'pending' and ($3 or not hidden)
                                and id = medium_of($1, $2)) as "pending!""#,
            view.album.0, id.0, view.shows_hidden
        }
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
        let listed = query! {
            "select position, id from media,
                 lateral (select state = 'analyzed' or exists (select from publications where album_id = $1 and medium_id = id)) own (is_published)
             where album_id = $1 and ($2 or (not hidden and (state <> 'pending' or is_published))) and position > $3
               and ($5::medium_state is null or $5 = case when is_published then 'analyzed' else state end)
             order by position limit $4",
            view.album.0, view.shows_hidden, paging.after, paging.limit, status.map(Variant)
        };
        let mut tx = self.pool.begin_with("begin isolation level repeatable read read only").await?;
        let Page { items, next } =
            paging.page(listed.map(|row| (row.position, MediumId(row.id))).fetch_all(&mut *tx).await?);
        Ok(Page { items: read_records(&mut *tx, view, &items).await?.into_iter().flatten().collect(), next })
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
        let found: Option<Uuid> = query_scalar! {
            "select id from media
             where album_id = $1 and id = medium_of($1, $2)",
            self.id, id.0
        }
        .fetch_optional(&mut *self.tx)
        .await?;
        found.map(MediumId).ok_or(StoreError::NotFound)
    }
}

async fn read_records(
    database: impl PgExecutor<'_>,
    view: AlbumView,
    ids: &[MediumId],
) -> Result<Vec<Option<Record>>> {
    let rows = query! {
        r#"select wanted.place as "place!", id as "id!", (select external_id from albums where id = $1) as album_external_id,
                  state as "state!", error, coalesce(own.pipeline, media.pipeline) as "pipeline!", favorite as "favorite!",
                  hidden as "hidden!", missing as "missing!", pinned_at is not null as "pinned!",
                  file as "file!", sha256, live as "live!", uploads as "uploads!: Vec<(Uuid, Option<String>)>",
                  published_at as "published_at?", summary as "summary?", taken as "taken?", utc_offset as "utc_offset?",
                  date_source as "date_source?", date_precision as "date_precision?", day,
                  location, town, city, region, country, (select language from albums where id = $1) as "language!: Variant<Language>",
                  (imported -> 'stars')::smallint as stars, burst_id, best is true as "best!",
                  burst_size as "burst_size!", burst_hidden as "burst_hidden!",
                  prepare as "info: Json<MediaInfo>", faces as "faces: Json<Vec<Face>>", pose as "pose: Json<Bodies>",
                  outputs as "outputs: Vec<(String, Value)>",
                  people as "people: Vec<(Option<Uuid>, Option<Date>)>", drawn as "drawn: Vec<(Json<Anchor>, Uuid)>"
           -- If Postgres saw how short the list is, it would plan this again for each call.
           from unnest((select $3::uuid[])) with ordinality as wanted (given, place)
           cross join lateral (
               select media.*, (array_agg(name order by motion, created_at))[1] as file, bool_or(motion) as live,
                      (array_agg(sha256 order by created_at desc) filter (where not motion))[1] as sha256,
                      array_agg((uploads.id, external_id) order by motion, created_at) as uploads
               from media join uploads on uploads.album_id = $1 and medium_id = media.id
               where media.album_id = $1 and ($2 or not hidden)
                 -- `medium_of` written out, since Postgres cannot inline it.
                 and media.id = coalesce((select medium_id from aliases where album_id = $1 and id = given), given)
               group by media.album_id, media.id) media
           left join lateral (
               select own.*, known_day(own) as day,
                      (array_agg(output) filter (where step_id = prepare_result))[1] as prepare,
                      (array_agg(output) filter (where step_id = faces_result))[1] as faces,
                      (array_agg(output) filter (where step = $4))[1] as pose,
                      array_agg((step, output)) filter (where step_id <> prepare_result and step <> all($5)) as outputs
               from publications own join step_results using (album_id, medium_id)
               where album_id = $1 and medium_id = media.id and step_id = any(results)
               group by own.album_id, own.medium_id) own on true
           cross join lateral (
               select array_agg((people.id, birth_date) order by item) as people,
                      array_agg((drawn, people.id) order by item) filter (where (drawn, people.id) is not null) as drawn
               from faces left join people on people.album_id = $1 and people.id = person_id and ($2 or not people.hidden)
               where faces.album_id = $1 and medium_id = media.id) seen
           cross join lateral (
               select count(is_hidden) as burst_size, count(*) filter (where is_hidden) as burst_hidden
               from (select (select hidden from media
                             where album_id = $1 and id = medium_id and not missing and ($2 or not hidden)) as is_hidden
                     from publications where album_id = $1 and burst_id = own.burst_id) shots) burst"#,
        view.album.0, view.shows_hidden, &Vec::from_iter(ids.iter().map(|id| id.0)), POSE, CORE_STEPS as _
    };
    let mut records = vec![None; ids.len()];
    for row in rows.fetch_all(database).await? {
        let content = || {
            let (Json(info), Json(summary), Json(pose)) =
                (row.info?, row.summary?, row.pose.unwrap_or_default());
            let seen = |(face, (person, born)): (_, (Option<Uuid>, Option<Date>))| SeenFace {
                face,
                person: person.map(PersonId),
                outputs: Default::default(),
                age_months: born.zip(row.day).and_then(|(born, day)| age_in_months(born.into(), day.into())),
            };
            let drawn = |(anchor, person): (Json<Anchor>, _)| DrawnFace {
                rect: anchor.rect,
                person: PersonId(person),
            };
            let content = Content {
                kind: Some(info.kind),
                width: Some(info.size.width),
                height: Some(info.size.height),
                duration: info.duration,
                captured: Some(Captured {
                    local: row.taken?.into(),
                    offset: row.utc_offset?,
                    source: row.date_source?.0,
                    precision: row.date_precision?.0,
                }),
                location: row.location.map(|it| it.0).or(info.location).filter(|_| view.shows_originals),
                place: place_name((row.town, row.city, row.region, row.country))
                    .map(|place| place.in_language(row.language.0)),
                damaged: info.damaged,
                camera: info.camera,
                live: row.live,
                faces: row.faces?.0.into_iter().zip(row.people.unwrap_or_default()).map(seen).collect(),
                drawn_faces: row.drawn.into_iter().flatten().map(drawn).collect(),
                poses: pose.poses,
                subjects: pose.subjects,
                scenes: summary.scenes,
                focal_box: None,
                quality: Some(summary.quality),
                best_second: summary.best_second,
                outputs: row.outputs.into_iter().flatten().collect(),
                decisions: summary.decided,
                burst: row.burst_id.filter(|_| row.burst_size > 1 && !row.missing).map(|id| BurstPlace {
                    id: id.into(),
                    best: row.best,
                    pinned: row.pinned && row.best,
                    stars: row.stars.map(|stars| stars as i8),
                    size: row.burst_size as u32,
                    hidden: row.burst_hidden as u32,
                }),
            };
            Some(content.with_face_outputs(&summary.face_steps))
        };
        // A published analysis stays whole, whatever a later generation is going through.
        let (status, error, content) = match content() {
            Some(content) => (Status::Analyzed, None, content.with_focal_box()),
            None => (row.state.0, row.error.map(|error| error.0), Content::default()),
        };
        let uploads =
            row.uploads.into_iter().map(|(id, external_id)| UploadIds { id: id.into(), external_id });
        let uploads = Vec::from_iter(uploads);
        records[row.place as usize - 1] = Some(Record {
            id: row.id.into(),
            external_id: uploads.iter().find_map(|upload| upload.external_id.clone()),
            album_id: view.album,
            album_external_id: row.album_external_id,
            uploads,
            sha256: row.sha256,
            analyzed_at: row.published_at.map(Into::into),
            embeddings: None,
            file: row.file,
            status,
            error,
            pipeline: row.pipeline,
            favorite: row.favorite,
            hidden: row.hidden,
            missing: row.missing,
            content,
        });
    }
    Ok(records)
}
