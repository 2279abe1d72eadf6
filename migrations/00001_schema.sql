-- +goose Up

-- Most results repeat from night to night, so targets, programs, lists of them and outcomes are
-- stored once each, found again by the digest of their content, and shared. A run is little
-- more than arrays of their ids. Those ids carry no foreign keys, which would slow COPY fivefold;
-- instead every writer holds one advisory lock, and stores a run in one transaction.

CREATE TABLE targets (
    id         integer PRIMARY KEY,
    digest     uuid    NOT NULL UNIQUE,
    name       text    NOT NULL,
    hardware   text    NOT NULL,
    driver     text    NOT NULL,
    metrics    text[]  NOT NULL,
    directions text[]  NOT NULL -- lower, higher or neutral, for each metric
);

CREATE TABLE programs (
    id     integer PRIMARY KEY,
    digest uuid    NOT NULL UNIQUE,
    name   text    NOT NULL,
    hash   bigint  NOT NULL -- of the source; hashes are 64 bits read as signed
);
CREATE INDEX ON programs (name);

CREATE TABLE program_lists (
    id          integer   PRIMARY KEY,
    digest      uuid      NOT NULL UNIQUE,
    program_ids integer[] NOT NULL
);

-- What a target made of a program. Programs that compile alike share one. Its shaders are in
-- arrays, since a row for each takes twice as long to store and to load.
CREATE TABLE outcomes (
    id      integer   PRIMARY KEY,
    digest  uuid      NOT NULL UNIQUE,
    status  text      NOT NULL,
    reason  text      NOT NULL,
    command text      NOT NULL,
    keys    text[]    NOT NULL, -- the entry point, stage and variant of each
    codes   bigint[]  NOT NULL, -- hashes
    ends    integer[] NOT NULL, -- where each one's part of metrics ends
    metrics float8[]  NOT NULL, -- in the order of targets.metrics; NaN if not measured
    notes   text[]              -- what a driver said of each that is no number; NULL if nothing of any
);

CREATE VIEW outcome_shaders AS
SELECT o.id AS outcome_id, i AS position, keys[3 * i - 2] AS entry, keys[3 * i - 1] AS stage, keys[3 * i] AS variant,
       codes[i] AS code, metrics[coalesce(ends[i - 1], 0) + 1 : ends[i]] AS metrics
FROM outcomes o, generate_subscripts(codes, 1) AS i;

CREATE TABLE runs (
    id          integer     GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest      uuid        NOT NULL UNIQUE, -- of all of it, so that storing a run again adds nothing
    label       text        NOT NULL,
    commit      text        NOT NULL,
    dirty       boolean     NOT NULL,
    build       bigint      NOT NULL, -- hash of the executable
    options     jsonb       NOT NULL,
    corpus      jsonb       NOT NULL,
    machine     text        NOT NULL,
    started     timestamptz NOT NULL,
    complete    boolean     NOT NULL,
    programs    integer     NOT NULL,
    failures    integer     NOT NULL,
    timing      jsonb,
    checks      jsonb,
    unstable    text[],
    list_id     integer     NOT NULL REFERENCES program_lists,
    cpu_ns      bigint[]    NOT NULL -- for each program
);
CREATE INDEX ON runs (label);
CREATE INDEX ON runs (commit);

CREATE TABLE run_targets (
    run_id      integer   NOT NULL REFERENCES runs ON DELETE CASCADE,
    position    integer   NOT NULL,
    target_id   integer   NOT NULL REFERENCES targets,
    outcome_ids integer[] NOT NULL, -- for each program of the run's list; 0 if not tried
    PRIMARY KEY (run_id, position)
);

-- Shards wait here, as run files, until all of their set have come. Only then are they a run.
CREATE TABLE shard_sets (
    key     text        PRIMARY KEY,
    title   text        NOT NULL,
    shards  integer     NOT NULL,
    queued  boolean     NOT NULL, -- such a set stays once merged, so that a late repeat finds it done
    refusal text        NOT NULL DEFAULT '', -- why a worker last turned it down
    run_id  integer     REFERENCES runs ON DELETE CASCADE,
    created timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE shards (
    key    text    NOT NULL REFERENCES shard_sets ON DELETE CASCADE,
    number integer NOT NULL,
    file   bytea   NOT NULL,
    PRIMARY KEY (key, number)
);

-- One row for each run, target and program.
CREATE VIEW program_results AS
SELECT r.id AS run_id, t.name AS target, t.id AS target_id,
       CASE WHEN p.name ~ '#[0-9a-f]{16}$' THEN left(p.name, -17) -- a pipeline's archive
            WHEN strpos(p.name, '/') > 0 THEN split_part(p.name, '/', 1) ELSE '.' END AS application,
       p.name AS program, o.status, o.reason, u.cpu_ns, o.id AS outcome_id
FROM runs r
JOIN program_lists l ON l.id = r.list_id
JOIN run_targets rt ON rt.run_id = r.id
JOIN targets t ON t.id = rt.target_id
CROSS JOIN LATERAL unnest(l.program_ids, rt.outcome_ids, r.cpu_ns) AS u (program_id, outcome_id, cpu_ns)
JOIN programs p ON p.id = u.program_id
JOIN outcomes o ON o.id = u.outcome_id;

-- One row for each run, target, shader and metric.
CREATE VIEW results AS
SELECT r.run_id, r.target, r.application, r.program, s.entry, s.stage, s.variant, m.metric, m.value
FROM program_results r
JOIN targets t ON t.id = r.target_id
JOIN outcome_shaders s ON s.outcome_id = r.outcome_id
CROSS JOIN LATERAL unnest(t.metrics, s.metrics) AS m (metric, value)
WHERE m.value <> 'NaN';

-- What became of one program in every run. This reads far less than a filter on a view does.
-- +goose StatementBegin
CREATE FUNCTION program_outcomes(program text)
RETURNS TABLE (run_id integer, hash bigint, place integer, target_id integer, outcome_id integer)
LANGUAGE sql STABLE SET jit = off AS $$
    WITH listed AS MATERIALIZED (
        SELECT l.id, p.hash, array_position(l.program_ids, p.id) AS at FROM programs p, program_lists l WHERE p.name = program)
    SELECT r.id, l.hash, rt.position, rt.target_id, rt.outcome_ids[l.at]
    FROM listed l JOIN runs r ON r.list_id = l.id JOIN run_targets rt ON rt.run_id = r.id
    WHERE l.at IS NOT NULL
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION program_history(program text)
RETURNS TABLE (run_id integer, target text, entry text, stage text, variant text, metric text, value float8)
LANGUAGE sql STABLE SET jit = off AS $$
    SELECT f.run_id, t.name, s.entry, s.stage, s.variant, m.metric, m.value
    FROM program_outcomes(program) f
    JOIN targets t ON t.id = f.target_id
    JOIN outcome_shaders s ON s.outcome_id = f.outcome_id
    CROSS JOIN LATERAL unnest(t.metrics, s.metrics) AS m (metric, value)
    WHERE m.value <> 'NaN'
$$;
-- +goose StatementEnd

-- A history never reads whole runs. What it needs of them is summed up in totals and steps, for
-- each application and, under the application '', for the whole corpus. Their arrays follow the
-- target's metrics, and then 'uncompiled' and 'variants'.

CREATE TABLE totals (
    run_id      integer  NOT NULL REFERENCES runs ON DELETE CASCADE,
    application text     NOT NULL,
    position    integer  NOT NULL, -- of the target in the run
    target_id   integer  NOT NULL REFERENCES targets,
    sums        float8[] NOT NULL,
    PRIMARY KEY (run_id, application, position)
);

-- The difference between two runs that are neighbours on a branch, over the shaders that both have.
-- An application in which nothing moved has no row.
CREATE TABLE steps (
    run_id          integer   NOT NULL REFERENCES runs ON DELETE CASCADE,
    previous_run_id integer   NOT NULL REFERENCES runs ON DELETE CASCADE,
    application     text      NOT NULL,
    position        integer   NOT NULL,
    before          float8[]  NOT NULL,
    after           float8[]  NOT NULL,
    helped          integer[] NOT NULL,
    hurt            integer[] NOT NULL,
    PRIMARY KEY (run_id, previous_run_id, application, position)
);
CREATE INDEX ON steps (previous_run_id);

CREATE TABLE branches (
    name      text  PRIMARY KEY,
    reference text  NOT NULL,
    baseline  text  NOT NULL,
    limits    jsonb NOT NULL
);

-- A branch's first parents, as they were when it was last measured. So readers need no repository.
CREATE TABLE commits (
    branch   text        NOT NULL REFERENCES branches ON DELETE CASCADE,
    position integer     NOT NULL,
    commit   text        NOT NULL,
    tree     text        NOT NULL,
    identity text        NOT NULL, -- which a rebase keeps
    subject  text        NOT NULL,
    author   text        NOT NULL,
    date     timestamptz NOT NULL,
    PRIMARY KEY (branch, position),
    UNIQUE (branch, commit)
);
CREATE INDEX ON commits (identity);

-- The commits that were measured, or tried in vain. One that a rebase took off its branch stays
-- here, out of sight, in case its tree comes back.
CREATE TABLE attempts (
    branch   text    NOT NULL REFERENCES branches ON DELETE CASCADE,
    commit   text    NOT NULL,
    tree     text    NOT NULL,
    run_id   integer REFERENCES runs ON DELETE CASCADE,
    failure  text    NOT NULL,
    settings text    NOT NULL, -- under which it failed
    PRIMARY KEY (branch, commit)
);

CREATE TABLE times (
    branch            text   NOT NULL,
    commit            text   NOT NULL,
    application       text   NOT NULL,
    machine           text   NOT NULL,
    reference         text   NOT NULL,
    seconds           float8 NOT NULL,
    reference_seconds float8 NOT NULL,
    ratio             float8 NOT NULL,
    error             float8 NOT NULL, -- the standard error of the ratio's logarithm
    PRIMARY KEY (branch, commit, application),
    FOREIGN KEY (branch, commit) REFERENCES attempts ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE acknowledgements (
    branch        text        NOT NULL REFERENCES branches ON DELETE CASCADE,
    kind          text        NOT NULL,
    from_commit   text        NOT NULL,
    from_identity text        NOT NULL,
    to_commit     text        NOT NULL,
    to_identity   text        NOT NULL,
    note          text        NOT NULL,
    author        text        NOT NULL,
    date          timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (branch, kind, date)
);

-- The assembly of the shaders that each step changed most, which outlives the builds.
CREATE TABLE listings (
    target text   NOT NULL,
    code   bigint NOT NULL,
    text   text   NOT NULL,
    PRIMARY KEY (code, target)
);

-- One row for each measured commit of a branch.
CREATE VIEW branch_runs AS
SELECT c.branch, c.position, c.commit, c.subject, c.author, c.date, p.run_id,
       lag(p.run_id) OVER (PARTITION BY c.branch ORDER BY c.position) AS previous_run_id
FROM commits c JOIN attempts p USING (branch, commit)
WHERE p.run_id IS NOT NULL;

-- One row for each of those, target, application and metric.
CREATE VIEW branch_totals AS
SELECT b.branch, b.position, b.commit, b.date, b.run_id, t.name AS target, s.application, m.metric, m.total,
       coalesce(m.after - m.before, 0) AS step, coalesce(m.helped, 0) AS helped, coalesce(m.hurt, 0) AS hurt
FROM branch_runs b
JOIN totals s ON s.run_id = b.run_id
JOIN targets t ON t.id = s.target_id
LEFT JOIN steps d ON (d.run_id, d.previous_run_id, d.application, d.position) = (b.run_id, b.previous_run_id, s.application, s.position)
CROSS JOIN LATERAL unnest(t.metrics || '{uncompiled,variants}', s.sums, d.before, d.after, d.helped, d.hurt)
    AS m (metric, total, before, after, helped, hurt);

-- One row for each timed commit and application.
CREATE VIEW branch_times AS
SELECT branch, c.position, commit, c.date, t.application, t.machine, t.reference, t.seconds, t.reference_seconds, t.ratio
FROM commits c JOIN times t USING (branch, commit);
