-- A medium has a city, is found by the family's words, and takes on what they said of it in other programs.
-- A keepsake can be of a search, and an album can have a song. An action can be undone.
-- `migrate` then fills in `city` and `words`, which need more than SQL.

alter table uploads add folder text;
alter table media add imported jsonb;
alter table people add imported_names text[];
alter table publications add city text, add words text;
create index on publications (album_id, country, region, city, town) where town is not null;
create index on publications (album_id) where words is null;

alter table albums add music_id uuid;
alter table keepsakes add matches uuid[], drop constraint keepsakes_album_id_kind_period_key;

drop function shot_rank;
drop type shot_rank;
create type shot_rank as (missing boolean, hidden boolean, pin_age interval, lack_of_stars integer, lack_of_quality real, tiebreak bigint);
create function shot_rank(own publications) returns shot_rank language sql stable
return (select (missing, hidden, 'epoch' - pinned_at, -coalesce((imported -> 'stars')::integer, 0), -(own).quality, (own).tiebreak)::shot_rank
        from media where album_id = (own).album_id and id = (own).medium_id);

create table undo_notes (
    album_id uuid not null references albums on delete cascade,
    action uuid not null,
    kind text not null,
    subject uuid not null,
    position bigint generated always as identity,
    before jsonb,
    noted_at timestamptz not null default now(),
    primary key (album_id, action, kind, subject)
);
