create extension if not exists vector;

create table albums (
    id uuid primary key,
    position bigint generated always as identity unique,
    name text not null unique,
    external_id text unique,
    timezone text not null,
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
    created_at timestamptz not null default now()
);
create index on albums (regroup_at) where regroup_at is not null;
create index on albums (keepsakes_due_at);

create table album_keys (
    id uuid primary key,
    album_id uuid not null references albums on delete cascade,
    secret_sha256 text not null unique,
    access text not null check (access in ('read', 'write')),
    created_at timestamptz not null default now()
);
create index on album_keys (album_id);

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

create table pipelines (
    name text primary key,
    definition jsonb not null,
    versions text[] not null,
    -- It was rolled back, and publishes nothing.
    withdrawn boolean not null default false,
    created_at timestamptz not null default now()
);

create table rollout (
    singleton boolean primary key default true check (singleton),
    state jsonb not null
);
insert into rollout (state) values ('{"stable": "standard-1"}');

create table rollout_log (
    id bigint generated always as identity primary key,
    at timestamptz not null default now(),
    by text not null,
    what text not null
);

create table tasks (
    id uuid primary key,
    position bigint generated always as identity,
    kind text not null check (kind in ('backfill', 'import')),
    state text not null check (state in ('running', 'paused', 'cancelled', 'done')),
    pipeline text references pipelines,
    from_pipeline text,
    album_id uuid references albums on delete cascade,
    rate double precision not null,
    total bigint not null default 0,
    started bigint not null default 0,
    skipped bigint not null default 0,
    -- A backfill's pass, and the last album that it is through with.
    preparing boolean not null default true,
    album_position bigint not null default 0,
    created_at timestamptz not null default now()
);

create table manifest_lines (
    task_id uuid not null references tasks on delete cascade,
    line bigint not null,
    entry jsonb not null,
    problem jsonb,
    primary key (task_id, line)
);

-- What should happen to a medium. What readers see of it is in `publications`.
create table media (
    id uuid primary key,
    album_id uuid not null references albums on delete cascade,
    position bigint generated always as identity,
    pipeline text not null,
    generation integer not null default 1,
    bulk boolean not null,
    -- The backfill or import that last queued it.
    task_id uuid,
    -- Of the code that last published it.
    revision integer,
    state text not null default 'pending' check (state in ('pending', 'analyzed', 'rejected', 'failed')),
    error jsonb,
    failures integer not null default 0,
    queued_at timestamptz not null default now(),
    -- When the reconciler next looks at it. Null once it is analysed, rejected or parked.
    due_at timestamptz,
    favorite boolean not null default false,
    hidden boolean not null default false,
    -- The latest pin in a burst is its best shot.
    pinned_at timestamptz,
    -- Shared by the two halves of a Live Photo.
    pair_id text,
    pair_half text check (pair_half in ('photo', 'video'))
);
create unique index on media (album_id, position);
create index on media (due_at) where due_at is not null;
create index on media (album_id) where state = 'pending';
create index on media (bulk, queued_at) where state = 'pending';
create index on media (position) where error is not null and state <> 'rejected';
create index on media (album_id, pair_id) where pair_id is not null;
create index on media (pipeline, queued_at);
create index on media (task_id) where task_id is not null and state <> 'analyzed';
create index on media (album_id, id) where favorite;
create index on media (album_id, id) where hidden;
create index on media (id) where hidden;

create table shadows (
    id bigint generated always as identity primary key,
    medium_id uuid not null references media on delete cascade,
    album_id uuid not null,
    pipeline text not null,
    generation integer not null,
    task_id uuid,
    state text not null default 'pending' check (state in ('pending', 'done', 'failed', 'dropped')),
    error jsonb,
    due_at timestamptz default now(),
    unique (medium_id, pipeline)
);
create index on shadows (due_at) where due_at is not null;
create index on shadows (task_id) where state in ('pending', 'failed');

-- Whether a workflow's work is still of use.
create function wants(medium media, run integer, as_shadow boolean) returns boolean language sql stable
return case when as_shadow
    then exists (select from shadows where medium_id = (medium).id and generation = run and state = 'pending')
    else (medium).generation = run and (medium).state = 'pending' end;

-- Whether a backfill has something to do for a medium.
create function is_stale(medium media, target text, only_from text, code_revision integer) returns boolean
language sql immutable
return (medium).state <> 'rejected' and (medium).pipeline = coalesce(only_from, (medium).pipeline)
    and ((medium).pipeline <> target or ((medium).state = 'analyzed' and (medium).revision < code_revision));

-- Ids of media that turned out to be part of another.
create table aliases (
    id uuid primary key,
    medium_id uuid not null references media on delete cascade,
    -- Of the bytes that it stood for.
    sha256 text
);
create index on aliases (medium_id);

create table uploads (
    id uuid primary key,
    album_id uuid not null,
    medium_id uuid not null references media on delete cascade,
    external_id text,
    name text not null,
    size bigint not null,
    modified_at timestamptz,
    sidecar_at timestamptz,
    place jsonb not null,
    -- Null until a worker has read bytes that did not pass through the API.
    sha256 text,
    fingerprint text,
    -- The video half of a Live Photo.
    motion boolean not null default false,
    restores_deleted boolean not null,
    created_at timestamptz not null default clock_timestamp()
);
create index on uploads (medium_id);
create index on uploads (album_id, sha256);
create index on uploads (album_id, fingerprint) where fingerprint is not null;
create unique index on uploads (album_id, external_id) where external_id is not null;
create index on uploads ((place ->> 'key')) where place ->> 'in' = 'store';

-- Content digests and fingerprints of deleted media, so that an import does not bring them back.
create table tombstones (
    album_id uuid not null references albums on delete cascade,
    digest text not null,
    primary key (album_id, digest)
);

create table results (
    medium_id uuid not null references media on delete cascade,
    step text not null,
    version text not null,
    revision integer not null,
    output jsonb not null,
    milliseconds real not null,
    primary key (medium_id, step, version)
);

create table embeddings (
    medium_id uuid not null,
    step text not null,
    version text not null,
    -- The index into the result's output.
    item integer not null,
    model text not null,
    embedding vector not null,
    primary key (medium_id, step, version, item),
    foreign key (medium_id, step, version) references results on delete cascade
);

create table publications (
    medium_id uuid primary key references media on delete cascade,
    album_id uuid not null,
    pipeline text not null,
    prepare_version text not null,
    faces_version text not null,
    scene_version text not null,
    info jsonb not null,
    analysis jsonb not null,
    quality real not null,
    -- Breaks ties in a way that does not depend on the order of arrival.
    sha256 text not null,
    captured jsonb not null,
    -- The wall clock of a photo whose time is exact. Only these form bursts.
    burst_time timestamp,
    burst_id uuid,
    best boolean not null default false,
    -- What searches filter and order by, from `captured`, `info`, `analysis` and the scene's embedding.
    taken timestamp not null,
    kind text not null,
    smiling boolean not null,
    scenes text[] not null,
    subjects text[] not null,
    signature bit(256) not null,
    published_at timestamptz not null default now()
);
create index on publications (album_id, burst_time);
create index on publications (burst_id) where burst_id is not null;
-- A search reads this alone: an album's entries lie together here, while its rows are scattered.
create index on publications (album_id, taken, medium_id)
    include (kind, smiling, best, burst_id, scenes, subjects, signature);

create table people (
    id uuid primary key,
    album_id uuid not null references albums on delete cascade,
    name text,
    birth_date date,
    hidden boolean not null default false
);
create index on people (album_id);

-- The published faces, and who each is taken for.
create table faces (
    medium_id uuid not null references publications on delete cascade,
    item integer not null,
    face jsonb not null,
    -- The publication's, so that a person's media come in order from the index below.
    taken timestamp not null,
    person_id uuid references people on delete set null,
    primary key (medium_id, item)
);
create index on faces (person_id, taken, medium_id) where person_id is not null;

-- The few faces of each person that a new face is compared with.
create table exemplars (
    medium_id uuid not null,
    item integer not null,
    album_id uuid not null,
    person_id uuid not null references people on delete cascade,
    -- The most typical has the lowest.
    rank integer not null,
    taken date,
    model text not null,
    embedding vector not null,
    primary key (medium_id, item),
    foreign key (medium_id, item) references faces on delete cascade
);
create index on exemplars (album_id);
create index on exemplars (person_id, rank);

-- What users said about a face. It hangs on a time and a box, not on any model's result.
create table statements (
    id bigint generated always as identity primary key,
    medium_id uuid not null references media on delete cascade,
    anchor jsonb not null,
    person_id uuid not null references people on delete cascade,
    is_them boolean not null,
    -- mekiki chose this face to stand for a person whom the user named, merged or hid.
    implied boolean not null default false
);
create index on statements (medium_id);
create index on statements (person_id);

-- Movies and photobooks.
create table keepsakes (
    id uuid primary key,
    album_id uuid not null references albums on delete cascade,
    position bigint generated always as identity,
    kind text not null,
    period text not null,
    document jsonb not null,
    -- When the reconciler next looks at it. Null once it is ready or has failed for good.
    due_at timestamptz,
    unique (album_id, kind, period)
);
create index on keepsakes (due_at) where due_at is not null;

-- Outlives a keepsake, so that the schedule does not bring back one that was deleted.
create table keepsakes_made (
    album_id uuid not null references albums on delete cascade,
    kind text not null,
    period text not null,
    primary key (album_id, kind, period)
);

-- Objects to remove: a key, or a prefix that ends in a slash.
create table trash (
    id bigint generated always as identity primary key,
    path text not null,
    due_at timestamptz not null default now(),
    -- The path is emptied once more at this time, after any activity in flight has ended.
    last_pass_at timestamptz not null
);
create index on trash (due_at);

-- Writers leave `position` null. Readers number committed events under the lock of `feed`, so an
-- event that commits late still lands after every cursor already handed out.
create table events (
    serial bigint generated always as identity primary key,
    position bigint unique,
    id uuid not null default gen_random_uuid(),
    type text not null,
    album_id uuid not null,
    medium_id uuid,
    keepsake_id uuid,
    timestamp timestamptz not null default now()
);
create index on events (serial) where position is null;
create index on events (album_id, position);

create table feed (
    singleton boolean primary key default true check (singleton),
    last_position bigint not null default 0,
    pruned_through bigint not null default 0,
    -- Null until a webhook is first configured.
    webhook_position bigint
);
insert into feed default values;

create table webhook_deliveries (
    event bigint primary key references events on delete cascade,
    attempts integer not null default 0,
    due_at timestamptz not null default now()
);
create index on webhook_deliveries (due_at);

-- What every process has counted and timed, by five minutes for two days, and by the day for good.
create table rollups (
    daily boolean not null,
    at timestamptz not null,
    measure text not null,
    pipeline text not null,
    label text not null,
    counts bigint[] not null,
    sum double precision not null,
    primary key (daily, at, measure, pipeline, label)
);
