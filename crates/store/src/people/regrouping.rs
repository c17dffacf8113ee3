//! Reading all of an album's faces, and writing back how they were grouped.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::TryStreamExt;
use jiff::civil::Date;
use jiff_sqlx::Timestamp;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, BurstId, MediumId, PersonId};
use mekiki_domain::people::{Group, Sighting, Thresholds};
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use super::Statement;
use super::former::Leaving;
use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

/// An album is due again this long after a regrouping was started, in case that is lost.
const LEASE_SECONDS: f64 = 60.0;

/// An album's faces at one moment.
pub struct Snapshot {
    pub sightings: Vec<Sighting>,
    pub births: BTreeMap<PersonId, Date>,
    /// `None` before the album's first publication.
    pub thresholds: Option<Thresholds>,
    album: AlbumId,
    /// For each sighting: the result that it is from, and its index in that.
    pub(super) items: Vec<(i32, i32)>,
    /// Each statement that notes whose a face was, with that sighting and that person.
    notes: Vec<(i64, usize, Uuid)>,
    state: AlbumState,
}

struct AlbumState {
    new_faces: i32,
    unmatched_faces: i32,
    people_edits: i64,
    read_at: Timestamp,
    embedder: Option<String>,
    thresholds: Option<Json<Thresholds>>,
}

impl Store {
    pub async fn take_due_albums(&self, limit: i64) -> Result<Vec<AlbumId>> {
        let albums: Vec<Uuid> = query_scalar! {
            "update albums set regroup_at = now() + make_interval(secs => $2)
             where id = any(array(select id from albums where regroup_at <= now()
                                  order by regroup_at limit $1 for no key update skip locked))
             returning id",
            limit, LEASE_SECONDS
        }
        .fetch_all(&self.pool)
        .await?;
        Ok(albums.into_iter().map(AlbumId).collect())
    }

    /// Makes the album due if a face from more than `waited` ago has not been regrouped, and says whether
    /// one has not. Later faces do not count, or a caller would wait out someone else's import.
    pub async fn request_regrouping(&self, album: AlbumId, waited: Duration) -> Result<bool> {
        let due = query_scalar! {
            r#"with wanted as (select id, (new_faces > 0 or regroup_at is not null)
                                          and (grouped_at > now() - make_interval(secs => $2)) is not true as due
                               from albums where id = $1),
                    asked as (update albums set regroup_at = now() from wanted where albums.id = $1 and due and regroup_at is null)
               select due as "due!" from wanted"#,
            album.0, waited.as_secs_f64()
        };
        due.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)
    }

    /// `None` if the album is gone.
    pub async fn snapshot_of_faces(&self, album: AlbumId) -> Result<Option<Snapshot>> {
        self.snapshot(album, true).await
    }

    /// Without the `implied` statements, a face is vouched for only where the user pointed at it.
    pub(super) async fn snapshot(&self, album: AlbumId, implied: bool) -> Result<Option<Snapshot>> {
        let mut tx = self.pool.begin_with("begin isolation level repeatable read read only").await?;
        let state = query_as! {
            AlbumState,
            r#"select new_faces, unmatched_faces, people_edits, now() as "read_at!", embedder,
                      definition #> '{faces,grouping}' as "thresholds?: _"
               from albums left join pipelines on pipelines.name = pipeline where id = $1"#,
            album.0
        };
        let Some(state) = state.fetch_optional(&mut *tx).await? else { return Ok(None) };
        let births = query! {
            r#"select id, birth_date as "born!" from people where album_id = $1 and birth_date is not null"#,
            album.0
        };
        let births = BTreeMap::from_iter(
            births.map(|row| (row.id.into(), row.born.into())).fetch_all(&mut *tx).await?,
        );
        let statements = query_as! {
            Statement,
            "select id, medium_id, anchor, person_id, is_them, drawn from statements
             where album_id = $1 and ($2 or not implied) order by id",
            album.0, implied
        };
        let statements = statements.fetch_all(&mut *tx).await?;
        let (mut sightings, mut items, mut spans) = (Vec::new(), Vec::new(), HashMap::new());
        let mut rows = query! {
            r#"select faces.medium_id, burst_id, faces_result as "result!", faces.item, face as "face!", person_id, day,
                      person_id in (select id from people where album_id = $1 and confirmed) is true as "confirmed!",
                      embedding::vector as "embedding!"
               from published_faces join faces using (album_id, medium_id, item)
               where album_id = $1 and model = $2 and embedding is not null order by tiebreak, medium_id, item"#,
            album.0, state.embedder
        }.fetch(&mut *tx);
        while let Some(row) = rows.try_next().await? {
            let medium = MediumId(row.medium_id);
            spans.entry(medium).or_insert(sightings.len()..sightings.len()).end += 1;
            sightings.push(Sighting {
                current: row.person_id.map(PersonId),
                confirmed: row.confirmed,
                burst: row.burst_id.map(BurstId),
                ..Sighting::new(medium, row.face.0, row.embedding.into(), row.day.map(Into::into))
            });
            items.push((row.result, row.item));
        }
        let mut notes = Vec::new();
        for statement in statements {
            if let Some(span) = spans.get(&statement.medium_id)
                && let Some(index) = statement.apply(&mut sightings[span.clone()])
                && let (Some(person), None) = (statement.person_id, statement.is_them)
            {
                notes.push((statement.id, span.start + index, person));
            }
        }
        Ok(Some(Snapshot {
            sightings,
            births,
            thresholds: state.thresholds.map(|it| it.0),
            album,
            items,
            notes,
            state,
        }))
    }

    /// Does nothing, and returns false, where a user has changed something since the snapshot.
    pub async fn apply_groups(&self, snapshot: &Snapshot, groups: &[Group]) -> Result<bool> {
        let mut locked = match self.lock(snapshot.album).await {
            Err(StoreError::NotFound) => return Ok(true),
            locked => locked?,
        };
        // Faces that came meanwhile stay counted, and keep the album due. The edit count also rises,
        // so that an attempt whose answer was lost cannot be applied a second time.
        let AlbumState { people_edits, new_faces, unmatched_faces, read_at, .. } = snapshot.state;
        let unchanged = query! {
            "update albums set grouped_faces = $3, new_faces = new_faces - $4, unmatched_faces = unmatched_faces - $5,
                               regroup_at = case when new_faces > $4 then regroup_at end, people_edits = people_edits + 1, grouped_at = $6
             where id = $1 and people_edits = $2 returning id",
            snapshot.album.0, people_edits, snapshot.sightings.len() as i32, new_faces, unmatched_faces,
            read_at
        }
        .fetch_optional(&mut *locked.tx)
        .await?;
        if unchanged.is_none() {
            return Ok(false);
        }
        let ids: Vec<_> = groups.iter().map(|group| group.id.unwrap_or_else(PersonId::random).0).collect();
        query! {
            "insert into people (id, album_id) select unnest($1::uuid[]), $2 on conflict do nothing",
            &ids, snapshot.album.0
        }
        .execute(&mut *locked.tx)
        .await?;
        locked.move_faces(snapshot, groups, &ids).await?;
        locked.replace_exemplars(snapshot, groups, &ids).await?;
        locked.drop_empty_people(None).await?;
        locked.commit().await?;
        Ok(true)
    }
}

impl LockedAlbum {
    async fn move_faces(&mut self, snapshot: &Snapshot, groups: &[Group], ids: &[Uuid]) -> Result<()> {
        let mut wanted = vec![None; snapshot.sightings.len()];
        for (group, &id) in groups.iter().zip(ids) {
            group.members.iter().for_each(|&member| wanted[member] = Some(id));
        }
        let returned = snapshot.notes.iter().filter(|&&(_, face, person)| wanted[face] == Some(person));
        self.drop_notes(&Vec::from_iter(returned.map(|&(note, ..)| note))).await?;
        self.note_owners(Leaving::BeforeBirth).await?;
        let faces = snapshot.sightings.iter().zip(&snapshot.items).zip(wanted);
        // The result tells whether this is still that face, where the medium was republished meanwhile.
        let (media, items, people, results): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = faces
            .filter(|((sighting, _), wanted)| sighting.current.map(|person| person.0) != *wanted)
            .map(|((sighting, &(result, item)), wanted)| (sighting.medium.0, item, wanted, result))
            .collect();
        let moved: Vec<Uuid> = query_scalar! {
            r#"with moved as (update faces set person_id = person
                              from unnest($2::uuid[], $3::integer[], $4::uuid[], $5::integer[]) as new (medium, place, person, result) join publications own
                                   on (own.album_id, own.medium_id, faces_result) = ($1, medium, result)
                              where faces.album_id = $1 and faces.medium_id = medium and item = place returning medium)
               select distinct medium as "id!" from moved"#,
            self.id, &media, &items, people as _, &results
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.announce(Change::Regrouped, &moved).await
    }

    async fn replace_exemplars(&mut self, snapshot: &Snapshot, groups: &[Group], ids: &[Uuid]) -> Result<()> {
        let chosen = groups
            .iter()
            .zip(ids)
            .flat_map(|(group, &id)| group.exemplars.iter().map(move |&index| (id, index)));
        let (media, items, people): (Vec<_>, Vec<_>, Vec<_>) = chosen
            .map(|(id, index)| (snapshot.sightings[index].medium.0, snapshot.items[index].1, id))
            .collect();
        self.touched.everyone = true;
        query!("delete from exemplars where album_id = $1", self.id).execute(&mut *self.tx).await?;
        query! {
            "insert into exemplars (medium_id, item, album_id, person_id, rank, taken, model, embedding)
             select medium_id, item, album_id, person, rank, day, model, embedding
             from unnest($2::uuid[], $3::integer[], $4::uuid[]) with ordinality as chosen (medium_id, item, person, rank)
             join published_faces using (medium_id, item) where album_id = $1 and embedding is not null",
            self.id, &media, &items, &people
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
