//! Keeping each burst equal to a connected component of `same_burst`, one photo at a time.

use std::collections::HashSet;

use mekiki_domain::bursts::{LONGEST_GAP, Shot, group, same_burst};
use mekiki_domain::event::Change;
use mekiki_domain::findings::{Embedding, Face};
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::MediaInfo;
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

struct Published {
    medium_id: Uuid,
    burst_id: Option<Uuid>,
    /// Of its scene step. `None` if it can be in no burst.
    version: Option<String>,
    shot: Shot,
}

impl LockedAlbum {
    /// Joins a published photo to every photo of the same moment, and their bursts.
    pub async fn join_burst(&mut self, medium: MediumId) -> Result<()> {
        let near = query_scalar! {
            r#"with own as materialized (select taken from publications own
                                         where album_id = $1 and medium_id = $2 and burst_time(own) is not null)
               select medium_id from publications other
               where album_id = $1 and burst_time(other) is not null
                 and taken between (select taken - make_interval(secs => $3) from own)
                               and (select taken + make_interval(secs => $3) from own)"#,
            self.id, medium.0, LONGEST_GAP.as_secs_f64()
        };
        let near = near.fetch_all(&mut *self.tx).await?;
        if near.len() < 2 {
            return Ok(());
        }
        let near = self.shots(&near).await?;
        let Some(own) = near.iter().find(|row| row.medium_id == medium.0) else { return Ok(()) };
        let is_linked = |row: &&Published| {
            row.medium_id == medium.0 || (row.version == own.version && same_burst(&own.shot, &row.shot))
        };
        let linked = Vec::from_iter(near.iter().filter(is_linked));
        if linked.len() < 2 {
            return Ok(());
        }
        let members: Vec<_> = linked.iter().map(|row| row.medium_id).collect();
        let bursts: Vec<_> = linked.iter().filter_map(|row| row.burst_id).collect();
        let earlier = self.earlier_burst(&members, &bursts).await?;
        let id = earlier.or(bursts.iter().min().copied()).unwrap_or_else(Uuid::new_v4);
        let mut changed = self.assign(Some(id), &members, &bursts, true).await?;
        changed.retain(|&changed| changed != medium.0);
        self.announce(Change::BurstChanged, &changed).await
    }

    /// Whether two published media are as alike as the shots of a burst.
    pub async fn look_alike(&mut self, one: MediumId, other: MediumId) -> Result<bool> {
        let alike = query_scalar! {
            r#"select exists (select from published_scenes one join published_scenes other using (album_id, version)
                              where album_id = $1 and one.medium_id = $2 and other.medium_id = $3
                                and case when one.version = other.version
                                    then -(one.embedding <#> other.embedding) >= one.burst_similarity end) as "alike!""#,
            self.id, one.0, other.0
        };
        Ok(alike.fetch_one(&mut *self.tx).await?)
    }

    /// Removes a medium's publication, and says whether it had one.
    pub async fn withdraw(&mut self, medium: MediumId) -> Result<bool> {
        let burst: Option<Option<Uuid>> = query_scalar! {
            "delete from publications where album_id = $1 and medium_id = $2 returning burst_id",
            self.id, medium.0
        }
        .fetch_optional(&mut *self.tx)
        .await?;
        self.regroup_bursts(burst.flatten().as_slice(), &[]).await?;
        Ok(burst.is_some())
    }

    /// Takes media that are about to go out of their bursts, so that each burst is regrouped once.
    pub async fn leave_bursts(&mut self, media: &[Uuid]) -> Result<()> {
        let bursts = self.bursts_of(media).await?;
        let leave = query! {
            "update publications set burst_id = null, best = false where album_id = $1 and medium_id = any($2)",
            self.id, media
        };
        leave.execute(&mut *self.tx).await?;
        self.regroup_bursts(&bursts, &[]).await
    }

    /// Regroups `bursts`, each of which lost a photo that may have held it together, and all that the photos which
    /// were `moved` in time have left or come near. It reads each shot once.
    pub async fn regroup_bursts(&mut self, bursts: &[Uuid], moved: &[Uuid]) -> Result<()> {
        if bursts.is_empty() && moved.is_empty() {
            return Ok(());
        }
        let media = query_scalar! {
            r#"with near (id) as (
                        select unnest($3::uuid[]) union
                        select unnest(array(
                            select medium_id from publications other where album_id = $1 and burst_time(other) is not null
                              and taken between moved.taken - make_interval(secs => $4) and moved.taken + make_interval(secs => $4)))
                        from (select distinct taken from publications where album_id = $1 and medium_id = any($3)) moved),
                    bursts (id) as (
                        select unnest($2::uuid[]) union
                        select (select burst_id from publications where album_id = $1 and medium_id = id) from near),
                    shots as (
                        table near union
                        select unnest(array(select medium_id from publications where album_id = $1 and burst_id = id)) from bursts)
               select id as "id!" from shots"#,
            self.id, bursts, moved, LONGEST_GAP.as_secs_f64()
        };
        let media = media.fetch_all(&mut *self.tx).await?;
        let (rows, mut groups) = (self.shots(&media).await?, Vec::new());
        for comparable in rows.chunk_by(|a, b| a.version.is_some() && a.version == b.version) {
            let shots = Vec::from_iter(comparable.iter().map(|row| row.shot.clone()));
            let rows_of =
                |group: Vec<usize>| Vec::from_iter(group.into_iter().map(|index| &comparable[index]));
            groups.extend(group(&shots).into_iter().map(rows_of));
        }
        // The largest part of a burst keeps its id.
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let mut taken = HashSet::new();
        for group in groups.into_iter().filter(|group| group.len() > 1 || group[0].burst_id.is_some()) {
            let mut free_id = || group.iter().filter_map(|row| row.burst_id).find(|&id| taken.insert(id));
            let id = (group.len() > 1).then(|| free_id().unwrap_or_else(Uuid::new_v4));
            let members = Vec::from_iter(group.iter().map(|row| row.medium_id));
            let changed = self.assign(id, &members, &[], true).await?;
            self.announce(Change::BurstChanged, &changed).await?;
        }
        Ok(())
    }

    /// Picks the best shots of these media's bursts again, after a pin or a hiding.
    pub async fn rank_bursts_of(&mut self, media: &[Uuid], resized: bool) -> Result<()> {
        for burst in self.bursts_of(media).await? {
            let changed = self.assign(Some(burst), &[], &[burst], resized).await?;
            self.announce(Change::BurstChanged, &changed).await?;
        }
        Ok(())
    }

    /// Those of one version are together.
    async fn shots(&mut self, media: &[Uuid]) -> Result<Vec<Published>> {
        let rows = query! {
            r#"select medium_id as "medium_id!", burst_id, case when forms_bursts then version end as version, taken as "taken!",
                      embedding::vector as "embedding!", layout as "layout!: Json<Vec<u8>>", clipped as "clipped!", scenes as "scenes!",
                      burst_similarity as "burst_similarity!",
                      (select (definition #> '{faces,grouping,same_person}')::real
                       from albums join pipelines on pipelines.name = pipeline where id = $1) as "same_person!",
                      (select output from results where album_id = $1 and medium_id = own.medium_id and step_id = prepare_result) as "info!: Json<MediaInfo>",
                      array(select (face, coalesce(embedding::real[], '{}')) from published_faces
                            where album_id = $1 and medium_id = own.medium_id) as "faces!: Vec<(Json<Face>, Embedding)>"
               from published_scenes own where album_id = $1 and medium_id = any($2) order by 3"#,
            self.id, media
        };
        let shots = rows.map(|row| Published {
            medium_id: row.medium_id,
            burst_id: row.burst_id,
            version: row.version,
            shot: Shot {
                taken: row.taken.into(),
                has_camera: row.info.camera.is_some(),
                short_side: row.info.size.short_side(),
                likeness: row.embedding.into(),
                layout: row.layout.0,
                clipped: row.clipped,
                threshold: row.burst_similarity,
                scenes: row.scenes,
                faces: row.faces.into_iter().map(|(face, embedding)| (face.0, embedding)).collect(),
                same_person: row.same_person,
            },
        });
        Ok(shots.fetch_all(&mut *self.tx).await?)
    }

    async fn bursts_of(&mut self, media: &[Uuid]) -> Result<Vec<Uuid>> {
        if media.is_empty() {
            return Ok(Vec::new());
        }
        let bursts = query_scalar! {
            r#"select distinct burst_id as "id!" from publications where album_id = $1 and medium_id = any($2) and burst_id is not null"#,
            self.id, media
        };
        Ok(bursts.fetch_all(&mut *self.tx).await?)
    }

    /// Makes `members`, with everyone in `bursts`, the burst `id`. Returns those for whom that is news.
    /// A new size is news for the best shot alone, or a long burst would make events by the square.
    async fn assign(
        &mut self,
        id: Option<Uuid>,
        members: &[Uuid],
        bursts: &[Uuid],
        resized: bool,
    ) -> Result<Vec<Uuid>> {
        let changed = query_scalar! {
            "with shots as (select medium_id, shot_rank(own) as rank from publications own
                            where album_id = $1 and (medium_id = any($3) or burst_id = any($4))),
                  leader as (select medium_id from shots where $2::uuid is not null order by rank limit 1)
             update publications set burst_id = $2, best = medium_id in (table leader)
             where album_id = $1 and medium_id = any(array(select medium_id from shots))
               and (burst_id is distinct from $2 or case when medium_id in (table leader) then $5 or not best else best end)
             returning medium_id",
            self.id, id, members, bursts, resized
        };
        Ok(changed.fetch_all(&mut *self.tx).await?)
    }
}
