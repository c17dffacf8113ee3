#!/usr/bin/env bash
# Usage: restore.sh DATABASE_URL [--as-dumped] <DUMP
# Replaces mekiki's tables with those of a `pg_dump --format=custom`: wholly, or not at all.
# The role needs to own only the database.
#
# A dump still has what families have revoked, hidden or deleted since. So keys that the replaced tables lack are revoked,
# and media and people that they lack or hide are hidden. Nothing is deleted, since the restore may be meant to bring it back.
set -euo pipefail

sql() { psql --no-psqlrc --quiet --set ON_ERROR_STOP=on --dbname "$url" "$@"; }
url=${1:?give the address of the database}
schema=$(sql --tuples-only --no-align --command 'select current_schema()')

case ${2:-} in
  '') as_dumped=false ;;
  --as-dumped) as_dumped=true ;;
  *) echo "restore.sh: the only option is --as-dumped" >&2 && exit 2 ;;
esac

remembering() {
  cat <<'SQL'
set client_min_messages = warning;
begin;
create temporary table live_keys (id uuid);
create temporary table shown_media (id uuid);
create temporary table shown_people (id uuid);
create temporary table hidden_people (id uuid);
select to_regclass('media') is not null as had_tables, to_regclass('step_keys') is not null as had_step_keys \gset
\set last_position 0
\if :had_tables
  -- It knows nothing of later media, as when it is newly migrated, or was restored from an older dump.
  select coalesce(pg_sequence_last_value(pg_get_serial_sequence('media', 'position')), 0) as last_position \gset
  insert into live_keys select id from album_keys;
  insert into shown_media select id from media where not hidden
    union all select aliases.id from aliases join media on media.id = medium_id where not hidden;
  insert into shown_people select id from people where not hidden;
  insert into hidden_people select id from people where hidden;
\endif
\if :had_step_keys
  insert into live_keys select id from step_keys;
\endif
select :last_position > 0 as had_media \gset
SQL
}

withdrawing() {
  cat <<'SQL'
with revoked as (delete from album_keys where not exists (select from live_keys where id = album_keys.id) returning id)
select count(*) as revoked, to_regclass('step_keys') is not null as has_step_keys from revoked \gset
\if :has_step_keys
  with revoked as (delete from step_keys where not exists (select from live_keys where id = step_keys.id) returning id)
  select :revoked + count(*) as revoked from revoked \gset
\endif
\if :had_media
  create temporary table withdrawn as
  with media as (update media set hidden = true
                 where not hidden and position <= :last_position and not exists (select from shown_media where id = media.id)
                 returning album_id, id),
       people as (update people set hidden = true
                  where not hidden and not exists (select from shown_people where id = people.id)
                    and (name is not null or birth_date is not null or id in (table hidden_people))
                  returning album_id, id)
  select 'medium' as kind, * from media union all select 'person', * from people;
  -- Each is made again without them.
  update keepsakes set document = document || '{"file": null}', due_at = now()
  where exists (select from withdrawn where album_id = keepsakes.album_id
                  and (withdrawn.kind = 'person' or document -> 'file' -> 'media' @> to_jsonb(withdrawn.id)));
  select count(*) as hidden from withdrawn \gset
  \warn Revoked :revoked keys and hid :hidden media and people, since the replaced database hid them or no longer had them.
  \warn Standard output lists what is hidden, as kind, album and id. Delete those again that should be gone.
  \warn Movies, books and the settings of albums, such as recognition, are as they were at the backup.
  \o
  copy withdrawn to stdout;
\else
  \warn This database had no media, so it is unknown what was revoked, hidden or deleted after the backup.
  \warn Revoked :revoked keys. Repeat the deletions and make new keys, or restore again with --as-dumped.
\endif
SQL
}

# `pg_restore --clean` would drop pgvector, which only its owner may do. It would also trip over
# whatever a later migration has added.
emptying() {
  cat <<'SQL'
create extension if not exists vector;
select format('drop %s if exists %s cascade', object.type, object.identity)
from pg_depend as member, pg_identify_object(classid, objid, 0) as object
where refclassid = 'pg_namespace'::regclass and refobjid = quote_ident(current_schema())::regnamespace
  and object.type in ('table', 'view', 'materialized view', 'sequence', 'function', 'procedure', 'type')
  -- Not an extension's members, nor parts that go with their whole, such as an identity's sequence.
  and not exists (
    select from pg_depend
    where (classid, objid) = (member.classid, member.objid)
      and deptype in ('e', 'i') and (refclassid, refobjid) <> (classid, objid)
  )
\gexec
SQL
}

# The `select` fails on a dump of some other database. A dump that is cut short never gets that far.
{
  remembering
  emptying
  pg_restore --schema "$schema" --no-owner --no-privileges --file -
  echo 'reset search_path; select from _sqlx_migrations;'
  $as_dumped || withdrawing
  echo 'commit;'
} | sql --output /dev/null
