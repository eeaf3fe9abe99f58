ALTER TABLE workers ADD COLUMN token INTEGER NOT NULL DEFAULT 0; -- 0 for the data folder's
ALTER TABLE workers ADD COLUMN control TEXT NOT NULL DEFAULT 'running';
ALTER TABLE workers ADD COLUMN pruned_shares INTEGER NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN celsius REAL; -- these four are from its last report
ALTER TABLE workers ADD COLUMN watts REAL;
ALTER TABLE workers ADD COLUMN throttles INTEGER NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN fault TEXT;

ALTER TABLE runs ADD COLUMN stale REAL NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN too_hot REAL NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN restarting REAL NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN time INTEGER; -- of its last report
UPDATE runs SET time = (SELECT last_seen FROM workers WHERE id = worker);

-- Samples gain the same causes, and an id that VACUUM cannot change.
ALTER TABLE samples RENAME TO old_samples;
CREATE TABLE samples (
    id          INTEGER PRIMARY KEY,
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
    watts       REAL,
    stale       REAL NOT NULL,
    too_hot     REAL NOT NULL,
    restarting  REAL NOT NULL
);
INSERT INTO samples SELECT rowid, *, 0, 0, 0 FROM old_samples;
DROP TABLE old_samples;

-- Shares that have yet to be moved to their own table.
CREATE TABLE arrivals (
    work       INTEGER NOT NULL,
    nonce      BLOB NOT NULL,
    job        INTEGER NOT NULL,
    worker     INTEGER NOT NULL,
    account    INTEGER NOT NULL,
    difficulty INTEGER NOT NULL,
    time       INTEGER NOT NULL
);

-- The sums of shares and samples by the second, minute, hour and day. Here `span` and `start` are
-- in seconds. With a span above 0 the subject is a worker. With one below, the row merges an
-- account's workers, or as subject 0 the pool's. Time leads the key, so that writes lie together.
CREATE TABLE rollups (
    span         INTEGER NOT NULL,
    start        INTEGER NOT NULL,
    subject      INTEGER NOT NULL,
    algo         TEXT NOT NULL,
    shares       INTEGER NOT NULL DEFAULT 0,
    work         REAL NOT NULL DEFAULT 0,
    work_squared REAL NOT NULL DEFAULT 0,
    hashes       REAL NOT NULL DEFAULT 0,
    last_report  INTEGER NOT NULL DEFAULT 0,
    elapsed      REAL NOT NULL DEFAULT 0,
    busy         REAL NOT NULL DEFAULT 0,
    waiting      REAL NOT NULL DEFAULT 0,
    server_away  REAL NOT NULL DEFAULT 0,
    paused       REAL NOT NULL DEFAULT 0,
    stale        REAL NOT NULL DEFAULT 0,
    too_hot      REAL NOT NULL DEFAULT 0,
    restarting   REAL NOT NULL DEFAULT 0,
    sensed       REAL NOT NULL DEFAULT 0, -- seconds with a known temperature
    heat         REAL NOT NULL DEFAULT 0, -- those seconds times it
    joules       REAL NOT NULL DEFAULT 0,
    metered      REAL NOT NULL DEFAULT 0, -- the hashes that those were spent on
    PRIMARY KEY (span, start, subject, algo)
) WITHOUT ROWID;

-- Each span's roll-ups are whole from `since` on, in seconds.
CREATE TABLE spans (
    span  INTEGER PRIMARY KEY,
    since INTEGER NOT NULL DEFAULT 0
);
INSERT INTO spans (span) VALUES (1), (60), (3600), (86400);

ALTER TABLE pool ADD COLUMN rolled_share INTEGER NOT NULL DEFAULT 0; -- the last in the roll-ups
ALTER TABLE pool ADD COLUMN rolled_sample INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN kept_since INTEGER NOT NULL DEFAULT 0;   -- earlier shares may be gone

ALTER TABLE pool ADD COLUMN aged_to INTEGER NOT NULL DEFAULT 0;      -- what retention takes for now

-- A pool that was made when shares were kept for ever goes on so, until it is told otherwise.
ALTER TABLE pool ADD COLUMN keeps_all BOOLEAN NOT NULL DEFAULT 0;
UPDATE pool SET keeps_all = 1;

CREATE INDEX jobs_by_work ON jobs (work);
CREATE INDEX blocks_by_job ON blocks (job);
CREATE INDEX blocks_by_state ON blocks (state);

-- Effort is the sum of the shares' difficulties, each over its job's. A block has that of the shares
-- since the last of its chain, and a round has what no block has yet.
CREATE TABLE rounds (
    chain  TEXT PRIMARY KEY,
    effort REAL NOT NULL
) WITHOUT ROWID;
ALTER TABLE blocks ADD COLUMN effort REAL;
UPDATE blocks SET effort = (
    SELECT total(shares.difficulty / CAST(jobs.difficulty AS REAL))
    FROM shares CROSS JOIN jobs ON jobs.id = shares.job
    WHERE jobs.chain = blocks.chain AND shares.id <= blocks.last_share
      AND shares.id > (SELECT coalesce(max(last_share), 0) FROM blocks AS earlier
                       WHERE chain = blocks.chain AND last_share < blocks.last_share));
-- The first roll-up will add every share, theirs too.
INSERT INTO rounds SELECT chain, -total(effort) FROM blocks GROUP BY chain;

-- One that tells of an event ends as it begins.
CREATE TABLE alerts (
    id      INTEGER PRIMARY KEY,
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    began   INTEGER NOT NULL,
    ended   INTEGER
);
CREATE INDEX alerts_by_end ON alerts (ended);
CREATE INDEX alerts_by_kind ON alerts (kind);

-- How many alerts a block has had: one for being found, and another if it is orphaned.
ALTER TABLE blocks ADD COLUMN alerted INTEGER NOT NULL DEFAULT 0;
UPDATE blocks SET alerted = 1;
CREATE INDEX blocks_with_news ON blocks (id) WHERE alerted < 1 + (state = 'orphaned');

-- What the webhook has yet to be told.
CREATE TABLE notices (
    id     INTEGER PRIMARY KEY,
    alert  INTEGER NOT NULL REFERENCES alerts,
    of_end BOOLEAN NOT NULL
);
