-- Adds 100,000 media to the only album. Each has a blend of three of its photos' embeddings.
select setseed(0.5);
create temporary table real_ones as
select row_number() over () - 1 as n, embedding::vector from published_scenes;
create temporary table made as
select n, gen_random_uuid() as id, (select id from albums) as album_id,
       floor(random() * count) as a, floor(random() * count) as b, floor(random() * count) as c
from generate_series(1, 100000) n, (select count(*) from real_ones) counted;
create temporary table model as select * from publications where kind = 'photo' limit 1;
create temporary table blends as
select id, l2_normalize(a.embedding + a.embedding + b.embedding + c.embedding)::halfvec as embedding
from made join real_ones a on a.n = a join real_ones b on b.n = b join real_ones c on c.n = c;

insert into media (id, album_id, pipeline, bulk, state) select id, album_id, 'standard-3', true, 'analyzed' from made;
insert into uploads (id, album_id, medium_id, name, size, place, sha256, restores_deleted)
select id, album_id, id, n || '.jpg', 1, '{"in": "store", "key": "none"}', md5(n::text), true from made;
insert into results
select album_id, id, step_id, 0, false, output, case step when 'scene' then array[embedding] else embeddings end
from blends, step_results where medium_id = (select medium_id from model) order by id;
insert into publications
select new.* from made join blends using (id), model, jsonb_populate_record(null::publications, to_jsonb(model) || jsonb_build_object(
    'medium_id', id, 'tiebreak', n, 'burst_id', null, 'taken', timestamp '2015-01-01' + n * interval '50 minutes',
    'words', ' img ' || n || ' jpg photos from ' || 2015 + n / 10000 || ' ' || md5((n / 100)::text) || ' ',
    'town', 'Town ' || n % 300, 'city', 'City ' || n % 30, 'region', 'Kyoto', 'country', 'Japan',
    'sketches', array[binary_quantize(embedding)]::text)) new;
-- One child is in half of them.
insert into people (album_id, id, name, birth_date, confirmed) select id, id, 'Hana', '2015-01-01', true from albums;
insert into faces (album_id, medium_id, taken, item, person_id)
select album_id, medium_id, taken, 0, album_id from made join publications using (album_id) where medium_id = id and n % 2 = 0;
