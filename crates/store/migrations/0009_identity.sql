-- What is the same picture, what a read key gets, and what the feed has said of each person.

alter table media
    -- A digest of its pixels. A medium that was stored without one gets it from its thumbnail when it is needed.
    add pixels text,
    -- EXIF's value from a sidecar, with which it is decoded.
    add orientation smallint,
    -- A clip that a user has parted from a photo. Nothing joins it to one again.
    add parted boolean not null default false,
    add missing boolean not null default false;
create index on media (album_id, pixels) where hidden;
create index on media (album_id, id) where missing;

-- Of a clip that became a photo's motion, or of the picture that a medium had before it was edited.
alter table aliases add pixels text, add motion boolean not null default false;
create index on aliases (album_id, pixels) where pixels is not null;

-- The latest save of a medium first, and of that mekiki's own copy, and then the newest reference. Of a motion clip's
-- files the largest comes first, since a smaller one may be cut short.
create function originals_of(album uuid, medium uuid) returns setof uploads language sql stable as $$
    select * from uploads where album_id = album and medium_id = medium
    order by case when motion then size end desc, min(created_at) over (partition by sha256) desc, place ->> 'in' = 'store' desc, created_at desc
$$;

-- Keys that exist keep what they had.
alter table album_keys add originals boolean not null default true;

-- These stood for an original that needs no copy, but a key without `originals` needs one.
delete from playbacks where size = 0;

-- A person's most typical face among the media that are hidden, or among the others. A drawn one comes last.
create function typical_face(album uuid, person uuid, among_hidden boolean) returns jsonb language sql stable
return coalesce(
    (select jsonb_build_object('medium_id', medium_id, 'face', item) from exemplars
     where album_id = album and person_id = person
       and (select hidden = among_hidden and not missing from media where album_id = album and id = medium_id)
     order by rank, medium_id limit 1),
    (select jsonb_build_object('medium_id', medium_id, 'face', case when drawn is null then item end) from faces
     where album_id = album and person_id = person
       and (select hidden = among_hidden and not missing from media where album_id = album and id = medium_id)
     order by drawn is not null, taken, medium_id, item limit 1));

-- It decides a person's cover, and which keys see them at all. Null for someone without a face.
create function leading_face(album uuid, person uuid) returns jsonb language sql stable
return coalesce(typical_face(album, person, false), typical_face(album, person, true) || '{"hidden": true}');

-- The leading face as of the person's last event.
alter table people add announced_face jsonb;
update people set announced_face = leading_face(album_id, id);
