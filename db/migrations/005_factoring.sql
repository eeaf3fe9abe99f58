-- Factoring. Its jobs take their ids from the same sequence as other jobs. A column `number` is the
-- place of a number in its job's list. Numbers in text are decimal, and in blobs big-endian.

CREATE TABLE ecm_jobs (
    id               INTEGER PRIMARY KEY,
    b1               INTEGER NOT NULL,
    curves           INTEGER NOT NULL, -- on each number
    first_sigma      INTEGER NOT NULL,
    priority         INTEGER NOT NULL,
    stop             TEXT NOT NULL,
    check_millionths INTEGER NOT NULL, -- of its curves, to be run twice
    salt             INTEGER NOT NULL, -- decides which
    state            TEXT NOT NULL,
    created          INTEGER NOT NULL,
    ended            INTEGER,
    curves_kept      BOOLEAN NOT NULL DEFAULT 1
);

-- The counts are of its curves, and outlive them.
CREATE TABLE ecm_numbers (
    job     INTEGER NOT NULL REFERENCES ecm_jobs,
    number  INTEGER NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    checked INTEGER NOT NULL DEFAULT 0,
    whole   INTEGER NOT NULL DEFAULT 0,
    value   TEXT NOT NULL,
    typed   TEXT NOT NULL,
    PRIMARY KEY (job, number)
);

-- They have no common divisor, and their powers multiply to the number. The largest has rank 0.
CREATE TABLE ecm_parts (
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    rank   INTEGER NOT NULL,
    value  TEXT NOT NULL,
    power  INTEGER NOT NULL,
    prime  BOOLEAN, -- NULL until it has been tested
    PRIMARY KEY (job, number, rank)
) WITHOUT ROWID;

-- Each proper divisor that a curve gave, with the lowest sigma that did.
CREATE TABLE ecm_factors (
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    factor TEXT NOT NULL,
    sigma  INTEGER NOT NULL,
    UNIQUE (job, number, factor)
);
CREATE INDEX ecm_factors_by_sigma ON ecm_factors (job, number, sigma);

CREATE TABLE ecm_curves (
    job     INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    sigma   INTEGER NOT NULL,
    worker  INTEGER NOT NULL REFERENCES workers,
    checker INTEGER REFERENCES workers, -- another, that had the same result
    digest  INTEGER NOT NULL,
    whole   BOOLEAN NOT NULL, -- the factor is the number itself
    factor  BLOB NOT NULL,    -- gcd(Z, N), which is mostly 1
    x       BLOB,             -- X / Z modulo N / factor, if there is one
    PRIMARY KEY (job, number, sigma)
) WITHOUT ROWID;

CREATE TABLE ecm_batches (
    id     INTEGER PRIMARY KEY,
    worker INTEGER NOT NULL REFERENCES workers,
    b1     INTEGER NOT NULL,
    bits   INTEGER NOT NULL,
    rounds INTEGER NOT NULL,
    began  INTEGER NOT NULL
);

CREATE TABLE ecm_leases (
    batch  INTEGER NOT NULL REFERENCES ecm_batches,
    place  INTEGER NOT NULL,
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    sigma  INTEGER NOT NULL, -- the first
    curves INTEGER NOT NULL,
    PRIMARY KEY (batch, place)
) WITHOUT ROWID;

-- Results that differ, until the coordinator has run their curve.
CREATE TABLE ecm_disputes (
    job           INTEGER NOT NULL,
    number        INTEGER NOT NULL,
    sigma         INTEGER NOT NULL,
    author        INTEGER NOT NULL REFERENCES workers,
    author_digest INTEGER NOT NULL,
    rival         INTEGER NOT NULL REFERENCES workers,
    rival_digest  INTEGER NOT NULL
);

-- With the first curve that showed each up.
CREATE TABLE ecm_wrong_workers (
    job    INTEGER NOT NULL,
    worker INTEGER NOT NULL REFERENCES workers,
    number INTEGER NOT NULL,
    sigma  INTEGER NOT NULL,
    PRIMARY KEY (job, worker)
) WITHOUT ROWID;
