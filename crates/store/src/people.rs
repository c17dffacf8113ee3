//! People: who each face is taken for, and what users said about that.

mod announcing;
mod corrections;
mod directory;
mod drawn;
mod former;
mod imported;
mod matching;
mod recognition;
mod regrouping;
mod review;
mod undoing;

use mekiki_domain::event::Change;
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::people::Sighting;
use mekiki_domain::person::Anchor;
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

pub(crate) use self::announcing::Touched;
pub use self::directory::PersonChanges;
pub use self::regrouping::Snapshot;
pub use self::review::Reviewable;
use crate::Result;
use crate::lock::LockedAlbum;

/// How many of a person's most typical faces a user's word about that person is tied to. By these the
/// person is found again after all faces have been read again.
const ANCHORS: i64 = 3;
/// Corrections come in runs, and one regrouping serves them all.
const REGROUP_AFTER_EDIT_SECONDS: f64 = 5.0;

struct Statement {
    id: i64,
    medium_id: MediumId,
    anchor: Json<Anchor>,
    /// As in `schema.sql`, which says what `None` means.
    person_id: Option<Uuid>,
    is_them: Option<bool>,
    drawn: bool,
}

impl Statement {
    /// Notes it on the face that it is about, among the sightings of its medium, and returns which that is.
    fn apply(&self, sightings: &mut [Sighting]) -> Option<usize> {
        let index = self.anchor.find(sightings.iter().map(|sighting| &sighting.face))?;
        let sighting = &mut sightings[index];
        match (self.person_id.map(PersonId), self.is_them) {
            (Some(person), Some(true)) => sighting.is = Some(person),
            (Some(person), Some(false)) => sighting.is_not.push(person),
            (Some(person), None) => sighting.was.push(person),
            (None, _) => sighting.was_someone_else = true,
        }
        Some(index)
    }
}

impl LockedAlbum {
    /// Drops any regrouping under way, and asks for another.
    pub async fn people_changed(&mut self) -> Result<()> {
        query! {
            "update albums set people_edits = people_edits + 1, regroup_at = now() + make_interval(secs => $2)
             where id = $1 and grouped_faces + new_faces > 0",
            self.id, REGROUP_AFTER_EDIT_SECONDS
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Before a medium goes: a name or a merge that hangs on one of its faces moves to that person's
    /// most similar face. Returns the people to update afterwards.
    pub async fn release_people(&mut self, medium: MediumId) -> Result<Vec<Uuid>> {
        self.end_actions_if_published(medium).await?;
        Ok(query_scalar! {
            r#"with seen as not materialized (
                       select medium_id, face, person_id, model, embedding
                       from faces join published_faces using (album_id, medium_id, item)
                       where album_id = $1 and embedding is not null),
                    said as (select * from statements where album_id = $1 and medium_id = $2),
                    passed_on as (
                       insert into statements (album_id, medium_id, anchor, person_id, is_them, implied)
                       select distinct $1, heir.medium_id, jsonb_build_object('at', heir.face -> 'at', 'box', heir.face -> 'box'),
                              own.person_id, true, true
                       from seen own, lateral (select * from seen where person_id = own.person_id and medium_id <> $2 and model = own.model
                                               order by embedding <#> own.embedding limit 1) heir
                       where own.medium_id = $2 and own.person_id in (select person_id from said where is_them))
               select person_id as "id!" from faces where album_id = $1 and medium_id = $2 and person_id is not null
               union select person_id from said where person_id is not null"#,
            self.id, medium.0
        }
        .fetch_all(&mut *self.tx)
        .await?)
    }

    /// After `people` lost a medium: someone of whom nothing is left goes, and the rest are regrouped.
    pub async fn update_people(&mut self, people: &[Uuid]) -> Result<()> {
        if people.is_empty() {
            return Ok(());
        }
        self.drop_empty_people(Some(people)).await?;
        self.people_changed().await
    }

    /// Ties a person to their most typical faces, unless some are already known to be theirs. Faces
    /// from before the birth come last: they hold the name only where there are no others.
    async fn anchor(&mut self, person: PersonId) -> Result<()> {
        query! {
            "with own as (select medium_id, item, face, rank, (day < birth_date) is true as unborn
                          from faces join people on people.album_id = $1 and id = faces.person_id
                          join (select * from published_faces where album_id = $1) found using (medium_id, item)
                          left join (select * from exemplars where album_id = $1) typical using (medium_id, item)
                          where faces.album_id = $1 and faces.person_id = $2
                            and not exists (select from statements where album_id = $1 and person_id = $2 and is_them and not drawn))
             insert into statements (album_id, medium_id, anchor, person_id, is_them, implied)
             select $1, medium_id, jsonb_build_object('at', face -> 'at', 'box', face -> 'box'), $2, true, true
             from own where unborn = (select bool_and(unborn) from own)
             order by rank nulls last, (face ->> 'score')::real desc limit $3",
            self.id, person.0, ANCHORS
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// The user never vouched for these faces, so a birth date overrules them.
    async fn drop_anchors_before_birth(&mut self, person: PersonId) -> Result<()> {
        query! {
            "delete from statements using people join publications own using (album_id)
             where people.album_id = $1 and people.id = $2 and statements.album_id = $1 and person_id = $2 and implied and is_them
               and own.medium_id = statements.medium_id and known_day(own) < birth_date
               and exists (select from faces where album_id = $1 and person_id = $2)",
            self.id, person.0
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Someone with a name or a birth date stays until the user deletes them.
    async fn drop_empty_people(&mut self, among: Option<&[Uuid]>) -> Result<()> {
        let dropped: Vec<Uuid> = query_scalar! {
            "delete from people where album_id = $1 and ($2::uuid[] is null or id = any($2))
               and name is null and birth_date is null
               and not exists (select from faces where album_id = $1 and person_id = people.id)
               and not exists (select from statements where album_id = $1 and person_id = people.id and is_them)
             returning id",
            self.id, among
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.announce_people(Change::PersonDeleted, &dropped).await
    }

    /// After a medium's picture was turned or cropped.
    pub async fn move_statements(
        &mut self,
        medium: MediumId,
        moved: impl Fn(Anchor) -> Anchor,
    ) -> Result<()> {
        let statements = self.statements_in(medium).await?;
        let (ids, anchors): (Vec<_>, Vec<_>) =
            statements.iter().map(|said| (said.id, Json(moved(*said.anchor)))).unzip();
        let save = query! {
            "update statements set anchor = given.anchor from unnest($3::bigint[], $4::jsonb[]) as given (id, anchor)
             where album_id = $1 and medium_id = $2 and statements.id = given.id",
            self.id, medium.0, &ids, anchors as _
        };
        save.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// The oldest first, so that a later word wins.
    async fn statements_in(&mut self, medium: MediumId) -> Result<Vec<Statement>> {
        let statements = query_as! {
            Statement,
            "select id, medium_id, anchor, person_id, is_them, drawn from statements
             where album_id = $1 and medium_id = $2 order by id",
            self.id, medium.0
        };
        Ok(statements.fetch_all(&mut *self.tx).await?)
    }
}
