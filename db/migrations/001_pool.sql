-- Times are microseconds since 1970. Nonces, hashes and targets are big-endian. A job's difficulty
-- can pass 64 bits, so it is decimal text.

CREATE TABLE pool (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    secret   BLOB NOT NULL, -- signs leases
    identity BLOB NOT NULL  -- random and public: tells this pool's devnet from any other
);

CREATE TABLE accounts (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);
INSERT INTO accounts VALUES (1, 'default');

CREATE TABLE workers (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    host       TEXT NOT NULL,
    account    INTEGER NOT NULL DEFAULT 1 REFERENCES accounts,
    device     TEXT,
    first_seen INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL
);

-- All that is hashed besides the nonce. Jobs with one template share a row, so that a nonce earns
-- once whichever job it comes through.
CREATE TABLE works (
    id       INTEGER PRIMARY KEY,
    algo     TEXT NOT NULL,
    template BLOB NOT NULL,
    UNIQUE (algo, template)
);

CREATE TABLE jobs (
    id         INTEGER PRIMARY KEY,
    work       INTEGER NOT NULL REFERENCES works,
    upstream   TEXT, -- NULL for a posted job
    difficulty TEXT NOT NULL,
    target     BLOB NOT NULL,
    state      TEXT NOT NULL,
    created    INTEGER NOT NULL,
    ended      INTEGER,
    height     INTEGER NOT NULL
);
CREATE INDEX jobs_by_end ON jobs (ended);

-- Offsets count from `start`.
CREATE TABLE posted_jobs (
    job      INTEGER PRIMARY KEY REFERENCES jobs,
    start    BLOB NOT NULL,
    count    INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    stop     TEXT NOT NULL,
    bound    INTEGER NOT NULL, -- nothing from here on is needed
    leased   INTEGER NOT NULL, -- nothing from here on has been given out
    settled  INTEGER NOT NULL, -- everything before this has been searched
    searched INTEGER NOT NULL  -- how many have been
);

-- What has been searched beyond `settled`.
CREATE TABLE searched_ranges (
    job   INTEGER NOT NULL REFERENCES jobs,
    first INTEGER NOT NULL,
    past  INTEGER NOT NULL,
    PRIMARY KEY (job, first)
) WITHOUT ROWID;

CREATE TABLE solutions (
    job   INTEGER NOT NULL REFERENCES jobs,
    place INTEGER NOT NULL, -- the offset into the job
    nonce BLOB NOT NULL,
    hash  BLOB NOT NULL,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;

-- The algorithm is the work's, and the upstream is the job's. The unique key leads with the rising
-- id of the work, which keeps inserts near the end of its index.
CREATE TABLE shares (
    id         INTEGER PRIMARY KEY,
    work       INTEGER NOT NULL REFERENCES works,
    nonce      BLOB NOT NULL,
    job        INTEGER NOT NULL REFERENCES jobs,
    worker     INTEGER NOT NULL REFERENCES workers,
    account    INTEGER NOT NULL REFERENCES accounts,
    difficulty INTEGER NOT NULL,
    time       INTEGER NOT NULL,
    UNIQUE (work, nonce)
);
CREATE INDEX shares_by_worker ON shares (worker, time);

CREATE TABLE claim_totals (
    worker INTEGER NOT NULL, -- 0 where the lease was unknown, and so the worker too
    status TEXT NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (worker, status)
) WITHOUT ROWID;

CREATE TABLE blocks (
    id         INTEGER PRIMARY KEY,
    upstream   TEXT NOT NULL,
    worthless  BOOLEAN NOT NULL,
    height     INTEGER NOT NULL,
    work       INTEGER NOT NULL REFERENCES works,
    nonce      BLOB NOT NULL,
    hash       BLOB NOT NULL,
    difficulty TEXT NOT NULL,
    job        INTEGER NOT NULL REFERENCES jobs,
    worker     INTEGER NOT NULL REFERENCES workers,
    state      TEXT NOT NULL,
    time       INTEGER NOT NULL,
    UNIQUE (work, nonce)
);

-- The latest counters of each run of a worker's process. Durations are in seconds.
CREATE TABLE runs (
    worker      INTEGER NOT NULL REFERENCES workers,
    run         TEXT NOT NULL,
    algo        TEXT NOT NULL,
    hashes      INTEGER NOT NULL,
    elapsed     REAL NOT NULL,
    busy        REAL NOT NULL,
    waiting     REAL NOT NULL,
    server_away REAL NOT NULL,
    paused      REAL NOT NULL,
    PRIMARY KEY (worker, run, algo)
) WITHOUT ROWID;

-- What each report added to them.
CREATE TABLE samples (
    worker      INTEGER NOT NULL REFERENCES workers,
    time        INTEGER NOT NULL,
    algo        TEXT NOT NULL,
    hashes      INTEGER NOT NULL,
    elapsed     REAL NOT NULL,
    busy        REAL NOT NULL,
    waiting     REAL NOT NULL,
    server_away REAL NOT NULL,
    paused      REAL NOT NULL,
    celsius     REAL,
    watts       REAL
);
CREATE INDEX samples_by_worker ON samples (worker, time);
