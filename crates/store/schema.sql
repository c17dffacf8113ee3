-- The database as the migrations leave it. mekiki never runs this file: a test checks that it equals their result.
--
-- The album leads the key of every table that holds an album's data, so its rows are together in each index.
-- `sqlx.toml` names the Rust type of each JSON column.

create extension vector;

create type medium_state as enum ('pending', 'analyzed', 'rejected', 'failed');
create type media_kind as enum ('photo', 'video');
create type shadow_state as enum ('pending', 'done', 'failed', 'dropped');
create type task_kind as enum ('backfill', 'import');
create type task_state as enum ('running', 'paused', 'cancelled', 'done');
create type event_type as enum (
    'published', 'republished', 'uploads_changed', 'marked', 'hidden', 'unhidden', 'regrouped', 'burst_changed', 'merged',
    'rejected', 'parked', 'deleted', 'person_changed', 'person_hidden', 'person_deleted', 'album_changed', 'album_deleted',
    'keepsake_ready', 'keepsake_changed', 'keepsake_deleted');


-- ALBUMS AND ACCESS

create table albums (
    id uuid primary key,
    position bigint generated always as identity unique,
    name text not null unique,
    external_id text unique,
    timezone text not null,
    -- The part of a bucket that its uploads may refer to.
    source_folder text,
    recognition boolean not null default true,
    -- The pipeline that it last published, whose face embeddings are the ones that it compares.
    pipeline text,
    -- Faces at the last regrouping, and since.
    grouped_faces integer not null default 0,
    new_faces integer not null default 0,
    unmatched_faces integer not null default 0,
    -- Rises with all that would make a regrouping under way wrong, such as a user's correction.
    people_edits bigint not null default 0,
    regroup_at timestamptz,
    -- When the faces of the last regrouping were read.
    grouped_at timestamptz,
    movies text not null default 'quarterly' check (movies in ('monthly', 'quarterly', 'yearly', 'off')),
    photobooks boolean not null default true,
    -- When the schedule next asks whether it should have a movie or a photobook.
    keepsakes_due_at timestamptz not null default now(),
    created_at timestamptz not null default now(),
    paused boolean not null default false,
    language text not null default 'en',
    -- Made for an evaluation. It is in no list, has no events, and is deleted soon.
    scratch boolean not null default false,
    -- The song for all its movies.
    music_id uuid
);
create index on albums (regroup_at) where regroup_at is not null;
create index on albums (keepsakes_due_at);
create index on albums (id) where paused;
create index on albums (created_at) where scratch;

create table album_keys (
    id uuid primary key,
    album_id uuid not null references albums on delete cascade,
    secret_sha256 text not null unique,
    access text not null check (access in ('read', 'write')),
    created_at timestamptz not null default now(),
    name text,
    -- Whether it gets originals and exact positions.
    originals boolean not null default true
);
create index on album_keys (album_id);

-- A key for the workers of one of the operator's task queues.
create table step_keys (
    id uuid primary key,
    queue text not null,
    secret_sha256 text not null unique,
    created_at timestamptz not null default now()
);

-- A browser that is signed in. It ends with the key that it came from.
create table sessions (
    secret_sha256 text primary key,
    key_id uuid references album_keys on delete cascade,
    admin_key_sha256 text,
    expires_at timestamptz not null,
    check ((key_id is null) <> (admin_key_sha256 is null))
);
create index on sessions (key_id);
create index on sessions (expires_at);


-- MEDIA AND UPLOADS
--
-- The planner takes an album that its statistics lack for empty, and may then read all of it for each upload. So the
-- tables that an upload reads have an `autovacuum_analyze_scale_factor` that makes autovacuum notice a new album.

-- What should happen to a medium, and what users said of it. What readers see of it is in `publications`.
create table media (
    id uuid not null,
    album_id uuid not null references albums on delete cascade,
    position bigint generated always as identity,
    pipeline text not null,
    -- Rises with each new run. Only the current one may save or publish.
    generation integer not null default 1,
    -- Part of an import or a backfill, which gives way to uploads.
    bulk boolean not null,
    -- The backfill or import that last queued it.
    task_id uuid,
    -- Of the code that last published it. 0 asks a backfill to try it again, also if it was rejected.
    revision integer,
    state medium_state not null default 'pending',
    error jsonb,
    failures integer not null default 0,
    queued_at timestamptz not null default now(),
    -- When the reconciler next looks at it: 'infinity' while it is known to run, and null once it is analysed,
    -- rejected or parked.
    due_at timestamptz,
    favorite boolean not null default false,
    hidden boolean not null default false,
    -- The latest pin in a burst is its best shot.
    pinned_at timestamptz,
    -- Shared by the two halves of a Live Photo.
    pair_id text,
    pair_half media_kind,
    -- The time and the place that a user has set.
    correction jsonb,
    -- A digest of its pixels. A medium that was stored without one gets it from its thumbnail when it is needed.
    pixels text,
    -- EXIF's value from a sidecar, with which it is decoded.
    orientation smallint,
    -- A clip that a user has parted from a photo. Nothing joins it to one again.
    parted boolean not null default false,
    -- Every file that it refers to is gone.
    missing boolean not null default false,
    -- The stars, the favourite and the names from other programs that have been applied.
    imported jsonb,
    primary key (album_id, id)
) with (autovacuum_analyze_scale_factor = 0.0002);
create unique index on media (album_id, position);
create index on media (album_id, id) where state = 'pending';
create index on media (album_id, id) where favorite;
create index on media (album_id, id) where hidden;
create index on media (album_id, id) where missing;
create index on media (album_id, pixels) where hidden;
create index on media (album_id, pair_id) where pair_id is not null;
create index on media (bulk, due_at) where due_at is not null;
create index on media (bulk, queued_at) where state = 'pending';
create index on media (pipeline, queued_at);
create index on media (position) where error is not null and state <> 'rejected';
create index on media (task_id) where task_id is not null and state <> 'analyzed';

create table uploads (
    id uuid not null,
    album_id uuid not null,
    medium_id uuid not null,
    external_id text,
    name text not null,
    size bigint not null,
    modified_at timestamptz,
    sidecar_at timestamptz,
    -- Where its bytes are: in the object store, in a caller's bucket, or in a file.
    place jsonb not null,
    -- Null until a worker has read bytes that did not pass through the API.
    sha256 text,
    fingerprint text,
    -- The video half of a Live Photo.
    motion boolean not null default false,
    restores_deleted boolean not null,
    created_at timestamptz not null default clock_timestamp(),
    -- What came with it, such as a time and a place.
    known jsonb,
    -- The path of its folder, below the one that was analysed.
    folder text,
    primary key (album_id, id),
    foreign key (album_id, medium_id) references media on delete cascade
) with (autovacuum_analyze_scale_factor = 0.0002);
create index on uploads (album_id, medium_id);
create unique index on uploads (album_id, external_id) where external_id is not null;
create index on uploads (album_id, fingerprint) where fingerprint is not null;
-- A hash takes far less room than a digest or a path. A query names both.
create index on uploads (album_id, hashtext(sha256));
create index on uploads (album_id, hashtext(place ->> 'path')) where place ->> 'in' = 'file';

-- Ids of media that turned out to be part of another.
create table aliases (
    id uuid not null,
    medium_id uuid not null,
    -- Of the bytes that it stood for.
    sha256 text,
    album_id uuid not null,
    -- Of a clip that became a photo's motion, or of the picture that a medium had before it was edited.
    pixels text,
    motion boolean not null default false,
    primary key (album_id, id),
    foreign key (album_id, medium_id) references media on delete cascade
) with (autovacuum_analyze_scale_factor = 0.0002);
create index on aliases (album_id, medium_id);
create index on aliases (album_id, pixels) where pixels is not null;

-- Digests and fingerprints of deleted media, so that an import does not bring them back.
create table tombstones (
    album_id uuid not null references albums on delete cascade,
    digest text not null,
    primary key (album_id, digest)
);

-- A video that a browser has asked for. It is being made while it has neither a `size` nor an `error`.
create table playbacks (
    album_id uuid not null,
    medium_id uuid not null,
    size bigint,
    error jsonb,
    -- Null where the file is at fault.
    retry_at timestamptz,
    primary key (album_id, medium_id),
    foreign key (album_id, medium_id) references media on delete cascade
);

-- The medium that an id stands for, which is another if the id is an alias.
create function medium_of(album uuid, given uuid) returns uuid language sql stable
return coalesce((select medium_id from aliases where album_id = album and id = given), given);

create function external_ids_of(album uuid, medium uuid) returns text[] language sql stable
return array(select external_id from uploads where album_id = album and medium_id = medium and external_id is not null
             order by motion, created_at);

-- A strict function is not merged into its caller, so each path is one lookup.
create function uploads_at(album uuid, file_path text) returns setof uploads language sql stable strict as $$
    select * from uploads where album_id = album and place ->> 'in' = 'file'
                            and hashtext(place ->> 'path') = hashtext(file_path) and place ->> 'path' = file_path
$$;

-- The latest save of a medium first, and of that mekiki's own copy, and then the newest reference. Of a motion clip's
-- files the largest comes first, since a smaller one may be cut short.
create function originals_of(album uuid, medium uuid) returns setof uploads language sql stable as $$
    select * from uploads where album_id = album and medium_id = medium
    order by case when motion then size end desc, min(created_at) over (partition by sha256) desc, place ->> 'in' = 'store' desc, created_at desc
$$;


-- PIPELINES AND RESULTS

create table pipelines (
    name text primary key,
    definition jsonb not null,
    -- By step.
    versions jsonb not null,
    -- It was rolled back, and publishes nothing.
    withdrawn boolean not null default false,
    created_at timestamptz not null default now(),
    -- Every upload reads this of every pipeline, whose definitions are long and compressed.
    embedder text generated always as (definition #>> '{faces,embedder,sha256}') stored,
    -- Why it must not be promoted or backfilled.
    failure text
);

-- The embeddings of the sentences that scene labels are made of.
create table prompts (
    model text not null,
    sentence text not null,
    embedding vector not null,
    primary key (model, sentence)
);

-- Each version of a step, at each revision of the code that has run it. No foreign key points here,
-- since that would have every upload lock the same few rows.
create table step_revisions (
    id integer generated always as identity primary key,
    step text not null,
    version text not null,
    revision integer not null,
    -- The SHA-256 of the model that makes its embeddings.
    model text,
    unique (version, revision)
);

-- A row's output never changes, since a publication may point at it.
create table results (
    album_id uuid not null,
    medium_id uuid not null,
    step_id integer not null,
    milliseconds real not null,
    -- Its pictures or embeddings are missing, so its step runs again.
    redo boolean not null default false,
    -- Text, which for lists of numbers is less than half the size of jsonb.
    output json not null,
    -- For the faces step, one for each face.
    embeddings halfvec[],
    primary key (album_id, medium_id, step_id),
    foreign key (album_id, medium_id) references media on delete cascade
) with (autovacuum_analyze_scale_factor = 0.0002);

create view step_results as
select album_id, medium_id, step_id, step, version, revision, model, milliseconds, redo, output, embeddings
from results join step_revisions on id = step_id;

-- The best that a medium has for each of these versions.
create function newest_results(album uuid, medium uuid, versions text[]) returns setof step_results language sql stable as $$
    select distinct on (step) * from step_results where album_id = album and medium_id = medium and version = any(versions)
    order by step, redo, revision desc
$$;


-- PUBLICATIONS

-- Which results readers see, what was decided from them, and what searches filter and order by.
create table publications (
    album_id uuid not null,
    medium_id uuid not null,
    -- The wall clock.
    taken timestamp not null,
    published_at timestamptz not null default now(),
    -- From the digest of its bytes, so that no order depends on that of arrival.
    tiebreak bigint not null,
    quality real not null,
    kind media_kind not null,
    -- Those of `results` that people, bursts and keepsakes read.
    prepare_result integer not null,
    faces_result integer not null,
    scene_result integer not null,
    smiling boolean not null,
    best boolean not null default false,
    burst_id uuid,
    pipeline text not null,
    results integer[] not null,
    utc_offset text not null,
    date_source text not null,
    date_precision text not null,
    -- Its scenes, quality and best second.
    summary json not null,
    scenes text[] not null,
    subjects text[] not null,
    -- Of operators' steps, each as step:label.
    labels text[],
    signature bit(256) not null,
    -- Where words can be compared with the scene's embeddings: the signs of each, by which a search shortlists.
    sketches bit(768)[],
    -- Only where it is not the file's own.
    location jsonb,
    town text,
    region text,
    country text,
    city text,
    -- Its captions, names and steps' texts, as `spelling::words` gives them. Null until `migrate` has filled it in.
    words text,
    primary key (album_id, medium_id),
    foreign key (album_id, medium_id) references media on delete cascade
) with (autovacuum_analyze_scale_factor = 0.0002);
create index on publications (album_id, scene_result);
create index on publications (album_id, burst_id) where burst_id is not null;
-- Lists an album's places without reading its media.
create index on publications (album_id, country, region, city, town) where town is not null;
create index on publications (album_id) where words is null;
-- Finds the clip that may belong to a new photo.
create index on publications (album_id, taken) where kind = 'video';
-- A search reads this alone, unless it asks for a label or ranks by sketches.
create index on publications (album_id, taken, medium_id)
    include (kind, smiling, best, burst_id, scenes, subjects, signature);

-- A guessed time, or a mere month or year, says nothing sure about age.
create function known_day(own publications) returns date language sql immutable
return case when (own).date_precision in ('second', 'hours', 'day') then (own).taken::date end;

-- What a clock read, which may be out by a time zone.
create function clock_time(own publications) returns timestamp language sql immutable
return case when (own).date_precision in ('second', 'hours') then (own).taken end;

-- Null for a medium that can be in no burst.
create function burst_time(own publications) returns timestamp language sql immutable
return case when (own).kind = 'photo' and (own).date_precision = 'second' then (own).taken end;

-- The best shot of a burst has the lowest rank. Without a pin `pin_age` is null, which comes last.
create type shot_rank as (missing boolean, hidden boolean, pin_age interval, lack_of_stars integer, lack_of_quality real, tiebreak bigint);
create function shot_rank(own publications) returns shot_rank language sql stable
return (select (missing, hidden, 'epoch' - pinned_at, -coalesce((imported -> 'stars')::integer, 0), -(own).quality, (own).tiebreak)::shot_rank
        from media where album_id = (own).album_id and id = (own).medium_id);

-- Without the `case`, a plan could take another step's output for a list before it applies the condition.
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


-- PEOPLE

create table people (
    id uuid not null,
    album_id uuid not null references albums on delete cascade,
    name text,
    birth_date date,
    hidden boolean not null default false,
    -- A user has named or merged them, or said that a face is theirs. No regrouping takes a face from them.
    confirmed boolean not null default false,
    -- Their `leading_face` as of their last event.
    announced_face jsonb,
    -- What other programs call them, so that a new name in mekiki makes no second person.
    imported_names text[],
    primary key (album_id, id)
) with (autovacuum_analyze_scale_factor = 0.0002);

-- Who each published face is taken for.
create table faces (
    album_id uuid not null,
    medium_id uuid not null,
    -- The publication's, so that a person's media come in order from an index.
    taken timestamp not null,
    -- The index into the faces step's output.
    item integer not null,
    person_id uuid,
    -- The box of a face that no model found. Its row is made anew from a statement with each publication.
    drawn jsonb,
    primary key (album_id, medium_id, item),
    foreign key (album_id, medium_id) references publications on delete cascade,
    foreign key (album_id, person_id) references people on delete set null (person_id)
) with (autovacuum_analyze_scale_factor = 0.0002);
create index on faces (album_id, person_id, taken, medium_id) where person_id is not null;

-- The few faces of each person that a new face is compared with.
create table exemplars (
    medium_id uuid not null,
    item integer not null,
    album_id uuid not null,
    person_id uuid not null,
    -- The most typical has the lowest.
    rank integer not null,
    taken date,
    model text not null,
    embedding halfvec not null,
    primary key (album_id, medium_id, item),
    foreign key (album_id, medium_id, item) references faces on delete cascade,
    foreign key (album_id, person_id) references people on delete cascade
) with (autovacuum_analyze_scale_factor = 0.0002);
create index on exemplars (album_id, person_id, rank);

-- What users said about a face. It hangs on a time and a box, not on any model's result.
create table statements (
    id bigint generated always as identity,
    medium_id uuid not null,
    anchor jsonb not null,
    -- Null where the face belonged to someone whom the user has deleted.
    person_id uuid,
    -- Null where it was theirs until a birth date, a deletion or switching recognition off took it away.
    is_them boolean,
    -- mekiki noted it, for a person whom the user named, merged or hid.
    implied boolean not null default false,
    album_id uuid not null,
    drawn boolean not null default false,
    primary key (album_id, medium_id, id),
    foreign key (album_id, medium_id) references media on delete cascade,
    foreign key (album_id, person_id) references people on delete cascade
);
create index on statements (album_id, person_id);

-- Two faces that belong to nobody, and that a user has told apart. It only keeps the review from asking again.
create table unlike_faces (
    album_id uuid not null,
    medium_id uuid not null,
    item integer not null,
    other_medium_id uuid not null,
    other_item integer not null,
    primary key (album_id, medium_id, item, other_medium_id, other_item),
    foreign key (album_id, medium_id, item) references faces on delete cascade,
    foreign key (album_id, other_medium_id, other_item) references faces on delete cascade
);
create index on unlike_faces (album_id, other_medium_id, other_item);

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

-- How things were before the album's latest action, so that it can be undone.
create table undo_notes (
    album_id uuid not null references albums on delete cascade,
    action uuid not null,
    -- `correction` of a medium, or `faces` of a medium or a person. `ended` is all that stays of an earlier action.
    kind text not null,
    subject uuid not null,
    position bigint generated always as identity,
    before jsonb,
    noted_at timestamptz not null default now(),
    primary key (album_id, action, kind, subject)
);


-- MOVIES AND PHOTOBOOKS

create table keepsakes (
    id uuid not null,
    album_id uuid not null references albums on delete cascade,
    position bigint generated always as identity,
    kind text not null,
    period text not null,
    document jsonb not null,
    -- When the reconciler next looks at it. Null once it is ready or has failed for good.
    due_at timestamptz,
    -- What its search found when it was last chosen. Null for one without a search.
    matches uuid[],
    primary key (album_id, id)
);
create index on keepsakes (due_at) where due_at is not null;
create index on keepsakes (album_id) where document ->> 'state' = 'failed';

-- Outlives a keepsake, so that the schedule does not bring back one that was deleted.
create table keepsakes_made (
    album_id uuid not null references albums on delete cascade,
    kind text not null,
    -- With the search after a space, if it has one.
    period text not null,
    primary key (album_id, kind, period)
);

-- Nothing has come for so long, and nothing is unfinished. A medium that waits for its folder does not count,
-- since it could hold the album up for ever.
create function has_settled(album albums, seconds float8) returns boolean language sql stable
return (album).regroup_at is null
    and not exists (select from media where album_id = (album).id and state = 'pending' and error is null)
    and coalesce((select queued_at from media where album_id = (album).id order by position desc limit 1)
                 < now() - make_interval(secs => seconds), true);


-- ROLLOUTS, BACKFILLS AND IMPORTS

create table rollout (
    singleton boolean primary key default true check (singleton),
    state jsonb not null
);

create table rollout_log (
    id bigint generated always as identity primary key,
    at timestamptz not null default now(),
    by text not null,
    what text not null
);

-- The figures of `mekiki pipeline evaluate`.
create table evaluations (
    pipeline text not null references pipelines,
    baseline text not null references pipelines,
    topic text not null,
    name text not null,
    result jsonb not null,
    primary key (pipeline, baseline, topic, name)
);

-- A run of a pipeline that saves its results and publishes nothing.
create table shadows (
    id bigint generated always as identity,
    medium_id uuid not null,
    album_id uuid not null,
    pipeline text not null,
    generation integer not null,
    task_id uuid,
    state shadow_state not null default 'pending',
    error jsonb,
    due_at timestamptz default now(),
    -- It waits for the optional steps that its medium was published without.
    follows_up boolean not null default false,
    primary key (album_id, medium_id, pipeline),
    foreign key (album_id, medium_id) references media on delete cascade
);
create index on shadows (id);
create index on shadows (album_id, medium_id) where state = 'pending';
create index on shadows (due_at) where due_at is not null;
create index on shadows (task_id) where state in ('pending', 'failed');

-- The ids that a medium showed under a pipeline that it has left, which a rollback gives back.
create table earlier_ids (
    album_id uuid not null,
    medium_id uuid not null,
    pipeline text not null,
    burst_id uuid,
    faces_result integer,
    -- One for each face of that result.
    people uuid[],
    primary key (album_id, medium_id, pipeline),
    foreign key (album_id, medium_id) references media on delete cascade
);

create table tasks (
    id uuid primary key,
    position bigint generated always as identity,
    kind task_kind not null,
    state task_state not null,
    pipeline text references pipelines,
    -- For a rollback: only media of this pipeline are moved.
    from_pipeline text,
    album_id uuid references albums on delete cascade,
    rate double precision not null,
    total bigint not null default 0,
    started bigint not null default 0,
    skipped bigint not null default 0,
    -- A backfill has opened the albums up to here, and counted those up to `counted_through`.
    album_position bigint not null default 0,
    created_at timestamptz not null default now(),
    counted_through bigint not null default 0,
    -- The position of a backfill's only album.
    last_position bigint
);

-- The albums that a backfill has begun and not finished.
create table backfill_albums (
    task_id uuid not null references tasks on delete cascade,
    album_id uuid not null references albums on delete cascade,
    position bigint not null,
    -- All that it lacks to change its embedding model is with the workers.
    waits boolean not null default false,
    primary key (task_id, album_id)
);
create index on backfill_albums (album_id);

-- A line of an import is kept until it is added, or for good if it cannot be.
create table manifest_lines (
    task_id uuid not null references tasks on delete cascade,
    line bigint not null,
    entry jsonb not null,
    problem jsonb,
    primary key (task_id, line)
);

-- Whether a workflow's work is still of use.
create function is_wanted(medium media, run integer, as_shadow boolean) returns boolean language sql stable
return case when as_shadow
    then exists (select from shadows
                 where album_id = (medium).album_id and medium_id = (medium).id and generation = run and state = 'pending')
    else (medium).generation = run and (medium).state = 'pending' end;

-- A medium that an older worker served is still behind afterwards, so a backfill tries each only once.
create function needs_backfill(medium media, task uuid, target text, only_from text, latest_revision integer)
returns boolean language sql immutable
return (medium).pipeline = coalesce(only_from, (medium).pipeline) and case (medium).state
    when 'rejected' then (medium).revision is not distinct from 0
    when 'analyzed' then (medium).pipeline <> target
                         or ((medium).revision < latest_revision and (medium).task_id is distinct from task)
    else (medium).pipeline <> target end;


-- THE FEED

-- Each day has a partition, such as `events_20270102`, and old events go with their day.
create sequence event_positions;
create table events (
    position bigint not null default nextval('event_positions'),
    timestamp timestamptz not null default now(),
    type event_type not null,
    id uuid not null default gen_random_uuid(),
    album_id uuid not null,
    medium_id uuid,
    keepsake_id uuid,
    person_id uuid,
    -- Copies, so that they outlast what they name.
    album_external_id text,
    external_ids text[] not null default '{}'
) partition by range (timestamp);
alter sequence event_positions owned by events.position;
-- For days that have no partition, as after a time in which mekiki did not run.
create table events_other partition of events default;
create index on events (position);
create index on events (album_id, position);

create table feed (
    singleton boolean primary key default true check (singleton),
    -- Every event up to here is known to have committed.
    last_position bigint not null default 0,
    pruned_through bigint not null default 0,
    -- Null until a webhook is first configured.
    webhook_position bigint
);

create table webhook_deliveries (
    position bigint primary key,
    attempts integer not null default 0,
    due_at timestamptz not null default now()
);
create index on webhook_deliveries (due_at);

create function last_event_position() returns bigint language sql volatile
return coalesce(pg_sequence_last_value('event_positions'), 0);

-- Before its first event, a transaction takes a shared lock whose key is a position below all of its own. Nobody
-- waits for that lock. It only shows readers how far the feed is complete. The key's top 16 bits mark it as mekiki's.
create function show_open_events() returns trigger language plpgsql set search_path from current as $$
declare
    below bigint;
begin
    if current_setting('mekiki.writes_events', true) is distinct from 'on' then
        below = last_event_position();
        perform pg_advisory_xact_lock_shared(0x6d650000 + (below >> 32)::integer, below::bit(32)::integer),
                set_config('mekiki.writes_events', 'on', true);
    end if;
    return null;
end $$;
create trigger show_open_events before insert on events execute function show_open_events();

-- A later statement sees every event up to here that will ever commit.
create function feed_horizon() returns bigint language plpgsql volatile set search_path from current as $$
declare
    -- Read before the locks: whoever has a position by now has taken its lock.
    last bigint = last_event_position();
begin
    return least(last, (select min((classid::bigint - 0x6d650000) << 32 | objid::bigint) from pg_locks
                        where locktype = 'advisory' and objsubid = 2 and classid::bigint >> 16 = 0x6d65
                          and database = (select oid from pg_database where datname = current_database())));
end $$;

-- These two run as the tables' owner, so that workers need no right to change the schema.
create function add_event_days(first date, last date) returns void language plpgsql security definer
set search_path from current set timezone = 'UTC' as $$
declare
    day date;
begin
    for day in select generate_series(first, last, '1 day') loop
        if to_regclass(to_char(day, '"events_"YYYYMMDD')) is null
            and not exists (select from events_other where timestamp::date = day) then
            execute format('create table if not exists %I partition of events for values from (%L) to (%L)',
                           to_char(day, '"events_"YYYYMMDD'), day::timestamptz, (day + 1)::timestamptz);
        end if;
    end loop;
end $$;

create function drop_event_days(before timestamptz) returns void language plpgsql security definer
set search_path from current set timezone = 'UTC' as $$
declare
    day_table regclass;
    last_dropped bigint;
begin
    for day_table in select inhrelid from pg_inherits join pg_class on oid = inhrelid
                     where inhparent = 'events'::regclass
                       and to_date(substring(relname from '\d{8}$'), 'YYYYMMDD') + 1 <= before loop
        perform from feed for update;
        lock table only events;
        execute format('select max(position) from %s', day_table) into last_dropped;
        update feed set pruned_through = greatest(pruned_through, last_dropped);
        execute format('drop table %s', day_table);
    end loop;
    with gone as (delete from events_other where timestamp < before returning position)
    update feed set pruned_through = greatest(pruned_through, (select max(position) from gone)) where exists (table gone);
    delete from webhook_deliveries where position <= (select pruned_through from feed);
end $$;


-- UPKEEP AND MONITORING

-- Objects to remove: a key, or a prefix that ends in a slash.
create table trash (
    id bigint generated always as identity primary key,
    path text not null,
    due_at timestamptz not null default now(),
    -- The path is emptied once more at this time, after any activity in flight has ended.
    last_pass_at timestamptz not null
);
create index on trash (due_at);

create table reconciler (
    singleton boolean primary key default true check (singleton),
    -- How far the round through pending jobs has come.
    album_id uuid,
    medium_id uuid,
    -- When Temporal was last asked for workflows that broke off.
    asked_at timestamptz not null default now()
);

-- When a worker last ran a schedule ahead of its time.
create table chores (
    name text primary key,
    woken_at timestamptz not null
);

-- Each says every few seconds that it is alive, since Temporal lists a dead one for five minutes.
create table workers (
    id uuid primary key,
    queue text not null,
    slots integer not null,
    seen_at timestamptz not null default now()
);

-- What every process has counted and timed, by five minutes for two days, and by the day for good.
create table rollups (
    daily boolean not null,
    at timestamptz not null,
    measure text not null,
    pipeline text not null,
    label text not null,
    counts bigint[] not null,
    sum double precision not null,
    -- From when mekiki ran within these five minutes.
    first_at timestamptz default now(),
    primary key (daily, at, measure, pipeline, label)
);
