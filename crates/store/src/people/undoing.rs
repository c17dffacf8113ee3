//! Noting whose the faces were before an action, and putting them back. A note's subject is a person or a medium.

use jiff::civil::Date;
use mekiki_domain::event::Change;
use mekiki_domain::ids::PersonId;
use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{PersonChanges, Result};

#[derive(Debug, Deserialize)]
struct EarlierPerson {
    name: Option<String>,
    birth_date: Option<Date>,
    hidden: bool,
}

impl LockedAlbum {
    /// Of a person it notes every face, since a regrouping may add more before the action is undone.
    pub(super) async fn note_faces(&mut self, subject: Uuid) -> Result<()> {
        let Some(action) = self.begin_action().await? else { return Ok(()) };
        query! {
            "insert into undo_notes (album_id, action, kind, subject, before)
             select $1, $2, 'faces', $3, jsonb_build_object(
                 'person', (select to_jsonb(people) from people where album_id = $1 and id = $3),
                 'faces', array(select jsonb_build_object('medium_id', medium_id, 'item', item, 'person_id', person_id,
                                                          'drawn', drawn, 'result', faces_result)
                                from faces join publications using (album_id, medium_id)
                                where album_id = $1 and (medium_id = $3 or person_id = $3)),
                 'statements', array(select statements from statements where album_id = $1 and (medium_id = $3 or person_id = $3)),
                 'unlike', array(select unlike_faces from unlike_faces where album_id = $1 and medium_id = $3),
                 'keepsakes', array(select jsonb_build_object('id', id, 'people', document -> 'people', 'search', document -> 'search')
                                    from keepsakes where album_id = $1 and document -> 'people' @> to_jsonb($3::uuid)))
             where not exists (select from undo_notes where (album_id, action, kind, subject) = ($1, $2, 'faces', $3))",
            self.id, action, subject
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// The earliest note goes last, so it wins where two are about one face.
    pub async fn restore_noted_faces(&mut self) -> Result<()> {
        let notes = query! {
            r#"select subject, before -> 'person' as "person!: Json<Option<EarlierPerson>>"
               from undo_notes where album_id = $1 and kind = 'faces' order by position desc"#,
            self.id
        };
        let notes = notes.fetch_all(&mut *self.tx).await?;
        let subjects = Vec::from_iter(notes.iter().map(|note| note.subject));
        let people =
            Vec::from_iter(notes.into_iter().filter_map(|note| Some((note.subject, note.person.0?))));
        for (person, earlier) in people {
            self.restore_person(PersonId(person), earlier).await?;
        }
        for &subject in &subjects {
            self.restore_statements(subject).await?;
            self.restore_owners(subject).await?;
            self.restore_keepsakes_of(subject).await?;
        }
        self.update_people(&subjects).await
    }

    /// Someone whom the action made loses even their name, so that nothing of them is left.
    async fn restore_person(&mut self, person: PersonId, earlier: EarlierPerson) -> Result<()> {
        let restore = query! {
            "insert into people
             select (jsonb_populate_record(null::people, before -> 'person')).*
             from undo_notes where (album_id, kind, subject) = ($1, 'faces', $2)
             on conflict (album_id, id) do update set (confirmed, imported_names) = (excluded.confirmed, excluded.imported_names)",
            self.id, person.0
        };
        restore.execute(&mut *self.tx).await?;
        let EarlierPerson { name, birth_date, hidden } = earlier;
        let changes = PersonChanges { name: Some(name), birth_date: Some(birth_date), hidden: Some(hidden) };
        self.change_person(person, changes).await?;
        self.announce_people(Change::PersonChanged, &[person.0]).await
    }

    async fn restore_statements(&mut self, subject: Uuid) -> Result<()> {
        let clear = query! {
            "with unlike as (delete from unlike_faces where album_id = $1 and medium_id = $2)
             delete from statements where album_id = $1 and (medium_id = $2 or person_id = $2)",
            self.id, subject
        };
        clear.execute(&mut *self.tx).await?;
        query! {
            "with noted as (select before from undo_notes where (album_id, kind, subject) = ($1, 'faces', $2)),
                  unlike as (insert into unlike_faces
                             select pair.* from noted, jsonb_populate_recordset(null::unlike_faces, before -> 'unlike') pair
                             where (select count(*) from faces where album_id = $1 and (medium_id, item) in (
                                        (pair.medium_id, pair.item), (other_medium_id, other_item))) = 2)
             insert into statements overriding system value
             select said.* from noted, jsonb_populate_recordset(null::statements, before -> 'statements') said
             where exists (select from media where album_id = $1 and id = said.medium_id)
               and (person_id is null or exists (select from people where album_id = $1 and id = person_id))
             on conflict (album_id, medium_id, id) do update set person_id = excluded.person_id",
            self.id, subject
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// A face that came to the subject afterwards is released, and the next regrouping places it again.
    async fn restore_owners(&mut self, subject: Uuid) -> Result<()> {
        let changed: Vec<Uuid> = query_scalar! {
            r#"with earlier as (
                       select face.medium_id, item, taken, drawn,
                              (select id from people where album_id = $1 and id = person_id) as person_id
                       from undo_notes noted, publications own,
                            jsonb_to_recordset(before -> 'faces') as face (medium_id uuid, item integer, person_id uuid, drawn jsonb, result integer)
                       where (noted.album_id, noted.kind, subject) = ($1, 'faces', $2)
                         and (own.album_id, own.medium_id, faces_result) = ($1, face.medium_id, result)),
                    later as (select medium_id, item from faces where album_id = $1 and (medium_id = $2 or person_id = $2)
                              except select medium_id, item from earlier),
                    erased as (delete from faces where album_id = $1 and (medium_id, item) in (table later) and drawn is not null
                               returning medium_id, item),
                    released as (update faces set person_id = null
                                 where album_id = $1 and (medium_id, item) in (table later) and drawn is null
                                 returning medium_id, item),
                    returned as (insert into faces (album_id, medium_id, item, taken, drawn, person_id)
                                 select $1, medium_id, item, taken, drawn, person_id from earlier
                                 on conflict (album_id, medium_id, item) do update set (drawn, person_id) = (excluded.drawn, excluded.person_id)
                                 where (faces.drawn, faces.person_id) is distinct from (excluded.drawn, excluded.person_id)
                                 returning medium_id, item),
                    moved as (table erased union table released union table returned),
                    untypical as (delete from exemplars where album_id = $1 and (medium_id, item) in (table moved))
               select distinct medium_id as "id!" from moved"#,
            self.id, subject
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.announce(Change::Regrouped, &changed).await
    }

    /// A merge has made them the other person's.
    async fn restore_keepsakes_of(&mut self, subject: Uuid) -> Result<()> {
        let changed = query! {
            r#"select document, earlier.people as "people!: Json<Vec<PersonId>>", earlier.search
               from undo_notes noted, keepsakes,
                    jsonb_to_recordset(before -> 'keepsakes') as earlier (id uuid, people jsonb, search text)
               where (noted.album_id, noted.kind, subject) = ($1, 'faces', $2) and (keepsakes.album_id, keepsakes.id) = ($1, earlier.id)
                 and not document -> 'people' @> to_jsonb($2::uuid)"#,
            self.id, subject
        };
        for row in changed.fetch_all(&mut *self.tx).await? {
            let mut keepsake = row.document.0.clone();
            (keepsake.people, keepsake.search) = (row.people.0.into_iter().collect(), row.search);
            self.revise(&row.document.0, keepsake).await?;
        }
        Ok(())
    }
}
