-- Makes `:albums` albums, and ten copies of the oldest photo in each. They arrive in the albums by turns, and each face
-- is a known person's. One album in twenty took all its photos last month, and so is due for a movie.
set session_replication_role = replica;
create temporary table model as select album_id, id from media order by position limit 1;
create temporary table families as
select n, uuidv7() as album_id, array[uuidv7(), uuidv7()] as people from generate_series(0, :albums - 1) n;
insert into albums (id, name, timezone, pipeline, movies, keepsakes_due_at)
select album_id, album_id, 'UTC', (select pipeline from media natural join model), 'monthly', now() + interval '1 year' from families;
insert into people (id, album_id) select unnest(people), album_id from families;

create temporary table copies as
select turn, album_id, uuidv7() as id, people, nextval('event_positions') as event,
       nextval(pg_get_serial_sequence('media', 'position')) as position,
       date_trunc('month', now()::timestamp) - (turn + 1) * case n % 20 when 0 then interval '2 days' else interval '30 days' end as taken
from (select * from generate_series(0, 9) turn, families order by turn, n) arrivals;
analyze copies;

insert into media overriding system value
select new.* from copies, (select media as own from media natural join model offset 0) model, jsonb_populate_record(own, jsonb_build_object(
    'album_id', album_id, 'id', id, 'position', position, 'queued_at', now() - interval '2 days' + position * interval '1 ms')) new;
insert into uploads
select new.* from copies, (select uploads as own from uploads, model where medium_id = model.id offset 0) model,
jsonb_populate_record(own, jsonb_build_object(
    'album_id', album_id, 'id', id, 'medium_id', id, 'sha256', encode(sha256(id::text::bytea), 'hex'),
    'external_id', 'photo-' || 100000000 + position,
    'place', jsonb_build_object('in', 'store', 'key', format('albums/%s/originals/%s', album_id, gen_random_uuid())))) new;
create temporary table model_results as select results.* from results, model where medium_id = model.id order by step_id;
insert into results
select album_id, id, own.* from copies, lateral (
    select step_id, milliseconds, redo, output, embeddings from model_results where copies.id is not null offset 0) own;
insert into publications
select new.* from copies, (select publications as own from publications, model where medium_id = model.id offset 0) model,
jsonb_populate_record(own, jsonb_build_object(
    'album_id', album_id, 'medium_id', id, 'taken', taken, 'tiebreak', position,
    'signature', ('x' || encode(sha256(id::text::bytea), 'hex'))::bit(256))) new;
insert into faces
select album_id, id, taken, place - 1, person from copies, unnest(people) with ordinality as own (person, place);
insert into exemplars (album_id, medium_id, item, person_id, rank, taken, model, embedding)
select album_id, copies.id, place - 1, people[place], turn, taken, model, embedding
from copies, (select model, own.* from model_results join step_revisions on id = step_id,
              unnest(embeddings) with ordinality as own (embedding, place) where step = 'faces') own
where turn < 2;
insert into events (position, type, album_id, medium_id, external_ids)
select event, 'published', album_id, id, array['photo-' || 100000000 + position] from copies;

drop table model, families, copies, model_results;
reset session_replication_role;
