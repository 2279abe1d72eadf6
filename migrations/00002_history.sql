-- +goose Up

-- A history never reads whole runs. What it needs of them is summed up in totals and steps, for
-- each application and, under the application '', for the whole corpus. Their arrays follow the
-- target's metrics, and then 'uncompiled' and 'variants'.

CREATE TABLE totals (
    run_id      integer  NOT NULL REFERENCES runs ON DELETE CASCADE,
    application text     NOT NULL,
    position    integer  NOT NULL, -- of the target in the run
    target_id   integer  NOT NULL,
    sums        float8[] NOT NULL,
    PRIMARY KEY (run_id, application, position)
);

-- The difference between two runs that are neighbours on a branch, over the shaders that both have.
-- An application in which nothing moved has no row.
CREATE TABLE steps (
    run_id      integer   NOT NULL REFERENCES runs ON DELETE CASCADE,
    previous_id integer   NOT NULL REFERENCES runs ON DELETE CASCADE,
    application text      NOT NULL,
    position    integer   NOT NULL,
    before      float8[]  NOT NULL,
    after       float8[]  NOT NULL,
    helped      integer[] NOT NULL,
    hurt        integer[] NOT NULL,
    PRIMARY KEY (run_id, previous_id, application, position)
);
CREATE INDEX ON steps (previous_id);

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
CREATE TABLE points (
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
    error             float8 NOT NULL,
    PRIMARY KEY (branch, commit, application),
    FOREIGN KEY (branch, commit) REFERENCES points ON DELETE CASCADE ON UPDATE CASCADE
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
    date          timestamptz NOT NULL DEFAULT now()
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
FROM commits c JOIN points p USING (branch, commit)
WHERE p.run_id IS NOT NULL;

-- One row for each of those, target, application and metric.
CREATE VIEW branch_totals AS
SELECT b.branch, b.position, b.commit, b.date, b.run_id, t.name AS target, s.application, m.metric, m.total,
       coalesce(m.after - m.before, 0) AS step, coalesce(m.helped, 0) AS helped, coalesce(m.hurt, 0) AS hurt
FROM branch_runs b
JOIN totals s ON s.run_id = b.run_id
JOIN targets t ON t.id = s.target_id
LEFT JOIN steps d ON (d.run_id, d.previous_id, d.application, d.position) = (b.run_id, b.previous_run_id, s.application, s.position)
CROSS JOIN LATERAL unnest(t.metrics || '{uncompiled,variants}', s.sums, d.before, d.after, d.helped, d.hurt)
    AS m (metric, total, before, after, helped, hurt);

-- One row for each timed commit and application.
CREATE VIEW branch_times AS
SELECT branch, c.position, commit, c.date, t.application, t.machine, t.reference, t.seconds, t.reference_seconds, t.ratio
FROM commits c JOIN times t USING (branch, commit);
