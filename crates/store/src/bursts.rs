//! Keeping each burst equal to a connected component of `same_burst`, one photo at a time.

use std::collections::HashSet;

use mekiki_domain::bursts::{LONGEST_GAP, Shot, group, same_burst};
use mekiki_domain::event::Change;
use mekiki_domain::ids::MediumId;
use pgvector::Vector;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

/// The order of a burst's shots, over `publications` joined with `media`.
macro_rules! best_first {
    () => {
        "missing, hidden, pinned_at desc nulls last, quality desc, tiebreak"
    };
}
pub(crate) use best_first;

#[derive(sqlx::FromRow)]
struct ShotRow {
    medium_id: Uuid,
    burst_id: Option<Uuid>,
    taken: jiff_sqlx::DateTime,
    burst_similarity: f32,
    layout: Json<Vec<u8>>,
    embedding: Vector,
}

#[derive(sqlx::FromRow)]
struct RegroupedRow {
    #[sqlx(flatten)]
    row: ShotRow,
    /// Of its scene step. `None` if it can be in no burst.
    version: Option<String>,
}

impl ShotRow {
    fn shot(&self) -> Shot {
        Shot {
            taken: self.taken.to_jiff(),
            likeness: self.embedding.to_vec(),
            layout: self.layout.0.clone(),
            threshold: self.burst_similarity,
        }
    }
}

impl LockedAlbum {
    /// Joins a published photo to every photo of the same moment, and their bursts.
    pub async fn join_burst(&mut self, medium: MediumId) -> Result<()> {
        let near: Vec<ShotRow> = self
            .rows(
                "with own as materialized (select taken, version from published_scenes
                                       where album_id = $1 and medium_id = $2 and forms_bursts)
             select medium_id, burst_id, taken, burst_similarity, layout, embedding::vector from published_scenes
             where album_id = $1 and forms_bursts and version = (select version from own)
               and taken between (select taken - make_interval(secs => $3) from own)
                             and (select taken + make_interval(secs => $3) from own)",
            )
            .bind(medium.0)
            .bind(LONGEST_GAP.as_secs_f64())
            .fetch_all(&mut *self.tx)
            .await?;
        let Some(own) = near.iter().find(|row| row.medium_id == medium.0).map(ShotRow::shot) else {
            return Ok(());
        };
        let linked: Vec<_> =
            near.iter().filter(|row| row.medium_id == medium.0 || same_burst(&own, &row.shot())).collect();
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
        let alike = self.scalar(
            "select exists (select from published_scenes one join published_scenes other using (album_id, version)
                            where album_id = $1 and one.medium_id = $2 and other.medium_id = $3
                              and case when one.version = other.version
                                  then -(one.embedding <#> other.embedding) >= one.burst_similarity end)",
        );
        Ok(alike.bind(one.0).bind(other.0).fetch_one(&mut *self.tx).await?)
    }

    /// Removes a medium's publication, and says whether it had one.
    pub async fn withdraw(&mut self, medium: MediumId) -> Result<bool> {
        let burst: Option<Option<Uuid>> = self
            .scalar("delete from publications where album_id = $1 and medium_id = $2 returning burst_id")
            .bind(medium.0)
            .fetch_optional(&mut *self.tx)
            .await?;
        self.regroup_bursts(burst.flatten().as_slice(), &[]).await?;
        Ok(burst.is_some())
    }

    /// Takes media that are about to go out of their bursts, so that each burst is regrouped once.
    pub async fn leave_bursts(&mut self, media: &[Uuid]) -> Result<()> {
        let bursts = self.bursts_of(media).await?;
        let leave = self.query("update publications set burst_id = null, best = false where album_id = $1 and medium_id = any($2)");
        leave.bind(media).execute(&mut *self.tx).await?;
        self.regroup_bursts(&bursts, &[]).await
    }

    /// Regroups `bursts`, each of which lost a photo that may have held it together, and all that the photos which
    /// were `moved` in time have left or come near. It reads each shot once.
    pub async fn regroup_bursts(&mut self, bursts: &[Uuid], moved: &[Uuid]) -> Result<()> {
        if bursts.is_empty() && moved.is_empty() {
            return Ok(());
        }
        let rows = self.rows(
            "with near as materialized (
                     select distinct other.* from (select distinct taken from publications where album_id = $1 and medium_id = any($3)) own,
                         lateral (select medium_id, burst_id from publications
                                  where album_id = $1 and (medium_id = any($3) or (kind = 'photo' and date_precision = 'second'))
                                    and taken between own.taken - make_interval(secs => $4) and own.taken + make_interval(secs => $4)
                                  offset 0) other),
                  shots (id) as (
                     select medium_id from near union
                     select medium_id from (select unnest($2::uuid[]) union select burst_id from near) old (id),
                         lateral (select medium_id from publications where album_id = $1 and burst_id = old.id offset 0) own)
             select medium_id, burst_id, taken, burst_similarity, layout, embedding::vector, case when forms_bursts then version end as version
             from shots, lateral (select * from published_scenes where album_id = $1 and medium_id = id offset 0) own order by 7",
        );
        let rows = rows.bind(bursts).bind(moved).bind(LONGEST_GAP.as_secs_f64());
        let (rows, mut groups): (Vec<RegroupedRow>, _) = (rows.fetch_all(&mut *self.tx).await?, Vec::new());
        for comparable in rows.chunk_by(|a, b| a.version.is_some() && a.version == b.version) {
            let shots = Vec::from_iter(comparable.iter().map(|it| it.row.shot()));
            let rows_of =
                |group: Vec<usize>| Vec::from_iter(group.into_iter().map(|index| &comparable[index].row));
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

    async fn bursts_of(&mut self, media: &[Uuid]) -> Result<Vec<Uuid>> {
        if media.is_empty() {
            return Ok(Vec::new());
        }
        let bursts = self.scalar(
            "select distinct burst_id from publications where album_id = $1 and medium_id = any($2) and burst_id is not null",
        );
        Ok(bursts.bind(media).fetch_all(&mut *self.tx).await?)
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
        Ok(self
            .scalar(concat!(
                // Each row is looked up by its key. With plain joins, the planner may read the whole album.
                "with members (id) as (
                 select unnest($3::uuid[]) union
                 select medium_id from unnest($4::uuid[]) old (id),
                     lateral (select medium_id from publications where album_id = $1 and burst_id = old.id offset 0) own),
             ranked as (
                 select own.album_id, medium_id, $2 is not null and row_number() over (order by ",
                best_first!(),
                ") = 1 as best
                 from members,
                     lateral (select * from publications where album_id = $1 and medium_id = members.id offset 0) own,
                     lateral (select missing, hidden, pinned_at from media where album_id = $1 and id = members.id offset 0) marks)
             update publications own set burst_id = $2, best = ranked.best from ranked
             where (own.album_id, own.medium_id) = (ranked.album_id, ranked.medium_id)
               and ((burst_id, own.best) is distinct from ($2, ranked.best) or (ranked.best and $5))
             returning own.medium_id",
            ))
            .bind(id)
            .bind(members)
            .bind(bursts)
            .bind(resized)
            .fetch_all(&mut *self.tx)
            .await?)
    }
}
