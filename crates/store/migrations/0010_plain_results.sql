-- Results are plain JSON, autovacuum keeps the planner informed, and each rule about dates stands once.

drop function captured, place_name, knows_day;
drop view published_faces, published_scenes;
-- Emptied and not dropped, since an operator may have built on it.
create or replace view step_results as
select album_id, medium_id, step_id, step, version, revision, model, milliseconds, redo, null::json as output, embeddings
from results join step_revisions on id = step_id;

-- Changing the type writes the table anew, so no dead rows are left behind.
create function step_of(result integer) returns text language sql stable
return (select step from step_revisions where id = result);
alter table results drop constraint results_check;
alter table results alter output type json using coalesce(output, unpack_output(step_of(step_id), packed)),
    alter output set not null, drop packed;
drop function step_of, pack_output, unpack_output;

do $$
declare
    name text;
begin
    foreach name in array '{media,uploads,aliases,results,publications,people,faces,exemplars}'::text[] loop
        execute format('alter table %I set (autovacuum_analyze_scale_factor = 0.0002)', name);
    end loop;
end $$;

create function known_day(own publications) returns date language sql immutable
return case when (own).date_precision in ('second', 'hours', 'day') then (own).taken::date end;

create function clock_time(own publications) returns timestamp language sql immutable
return case when (own).date_precision in ('second', 'hours') then (own).taken end;

create function burst_time(own publications) returns timestamp language sql immutable
return case when (own).kind = 'photo' and (own).date_precision = 'second' then (own).taken end;

create type shot_rank as (missing boolean, hidden boolean, pin_age interval, lack_of_quality real, tiebreak bigint);
create function shot_rank(own publications) returns shot_rank language sql stable
return (select (missing, hidden, 'epoch' - pinned_at, -(own).quality, (own).tiebreak)::shot_rank
        from media where album_id = (own).album_id and id = (own).medium_id);

create function has_settled(album albums, seconds float8) returns boolean language sql stable
return (album).regroup_at is null
    and not exists (select from media where album_id = (album).id and state = 'pending' and error is null)
    and coalesce((select queued_at from media where album_id = (album).id order by position desc limit 1)
                 < now() - make_interval(secs => seconds), true);

create or replace function uploads_at(album uuid, file_path text) returns setof uploads language sql stable strict as $$
    select * from uploads where album_id = album and place ->> 'in' = 'file'
                            and hashtext(place ->> 'path') = hashtext(file_path) and place ->> 'path' = file_path
$$;

create or replace view step_results as
select album_id, medium_id, step_id, step, version, revision, model, milliseconds, redo, output, embeddings
from results join step_revisions on id = step_id;

create view published_faces as
select album_id, medium_id, faces_result, tiebreak, burst_id, known_day(own) as day, model,
       place::integer - 1 as item, face, embedding
from publications own join step_results using (album_id, medium_id),
     rows from (json_array_elements(case when step_id = faces_result then output end), unnest(embeddings))
         with ordinality as item (face, embedding, place)
where step_id = faces_result;

create view published_scenes as
select album_id, medium_id, taken, burst_id, signature, sketches, version, model, embeddings[1] as embedding,
       coalesce(output -> 0 -> 'layout', '[]') as layout, (output -> 0 ->> 'clipped')::real as clipped,
       prepare_result, scenes, burst_time(own) is not null as forms_bursts,
       (select (definition #> '{scene,burst_similarity}')::real from pipelines where name = pipeline) as burst_similarity
from publications own join step_results using (album_id, medium_id)
where step_id = scene_result;

analyze results;

-- A statement can also note whose a face was.
alter table statements alter person_id drop not null, alter is_them drop not null;

-- Tokens that SigLIP never learned are now split, so a worker embeds each sentence again.
delete from prompts;
