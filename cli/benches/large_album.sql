-- Fills the only album with 100,000 copies of its only medium, nearly all with one face, varied as a family's are.
select setseed(0.5);
create temporary table made as
select n, gen_random_uuid() as id, (select id from albums) as album_id, random() as chance
from generate_series(1, 100000) n;
create temporary table directions as
select n, l2_normalize(array(select random_normal() + 0 * n from generate_series(1, 128))::vector) as face,
       l2_normalize(array(select random() + 0 * n from generate_series(1, 512))::vector) as scene
from generate_series(0, 999) n;
create temporary table cast_list as select n, gen_random_uuid() as id from generate_series(0, 1999) n;

insert into people (id, album_id, name) select id, (select id from albums), n::text from cast_list;
insert into media (id, album_id, pipeline, bulk, state, favorite, hidden)
select id, album_id, 'standard-1', true, 'analyzed', n % 50 = 0, n % 199 = 0 from made;
insert into uploads (id, album_id, medium_id, name, size, place, sha256, restores_deleted)
select id, album_id, id, n || '.jpg', 1, '{"in": "store", "key": "none"}', md5(n::text), true from made;
insert into results select id, step, version, revision, output, 0 from made, results where step = 'scene';
insert into embeddings
select id, step, version, 0, model, scene
from made join directions on directions.n = made.n % 1000, embeddings where step = 'scene';
insert into publications (medium_id, album_id, pipeline, prepare_version, faces_version, scene_version, info, analysis,
                          quality, sha256, captured, burst_id, best, taken, kind, smiling, scenes, subjects, signature)
select id, made.album_id, pipeline, prepare_version, faces_version, scene_version, info, analysis,
       chance, md5(n::text), captured, case when n % 10 < 3 then md5((n / 10)::text)::uuid end, n % 10 = 0,
       timestamp '2015-01-01' + n * interval '50 minutes', case when n % 9 = 0 then 'video' else 'photo' end, n % 3 = 0,
       case when n % 13 = 0 then '{beach}' else '{}' end::text[],
       case when n % 5003 = 0 then '{person,zebra}' else '{person,chair}' end::text[],
       ('x' || encode(sha256(n::text::bytea), 'hex'))::bit(256)
from made, publications;
-- Four people are in four fifths of the photos, and the rest are a long tail.
insert into faces (medium_id, item, face, person_id, taken)
select made.id, 0, faces.face, cast_list.id, timestamp '2015-01-01' + made.n * interval '50 minutes'
from faces, made join cast_list on cast_list.n = case when chance < 0.8 then made.n % 4 else made.n % 2000 end;
insert into faces (medium_id, item, face, person_id, taken)
select medium_id, 1, face, (select id from cast_list where n = 2), taken from faces join made on id = medium_id
where person_id = (select id from cast_list where n = 0) and n % 8 = 0;
insert into exemplars
select id, 0, album_id, person_id, made.n, date '2015-01-01' + made.n / 3,
       (select model from embeddings where step = 'faces'), directions.face
from made join faces on medium_id = id and item = 0 join directions on directions.n = made.n % 1000 where made.n <= 10000;
