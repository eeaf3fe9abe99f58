-- The schema of format 6, for reading. The server builds its database from migrations/, and
-- tests/unit/schema_test.c checks that this file gives the same result.
--
-- Unless a comment says otherwise:
--   - Times are microseconds since 1970, and durations are seconds. Blocks and the ledger are dated by
--     the wall clock. Other times are on the pool's clock: see docs/internals/clocks.md.
--   - Nonces, hashes and targets are big-endian blobs.
--   - Amounts of coins, sums of work and the difficulties of jobs can exceed 64 bits, so they are
--     decimal text. Amounts are in a coin's base units. functions.h has the SQL functions for them.
--   - REFERENCES is documentation: foreign keys are not enforced.
--
-- The order of a table's columns matters, as many statements insert by position.

----------------------------------------------------------------------------------------------------
-- The pool
----------------------------------------------------------------------------------------------------

-- One row, with the pool's keys and the state of the database as a whole.
CREATE TABLE pool (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    secret        BLOB NOT NULL,              -- signs leases and stamps
    identity      BLOB NOT NULL,              -- random and public; tells this pool from any other
    restored      BOOLEAN NOT NULL DEFAULT 0, -- restored from a backup since the last start
    rolled_share  INTEGER NOT NULL DEFAULT 0, -- the last share that is in the roll-ups
    rolled_sample INTEGER NOT NULL DEFAULT 0, -- the last sample that is in the roll-ups
    kept_since    INTEGER NOT NULL DEFAULT 0, -- shares from before this time may have been pruned
    aged_to       INTEGER NOT NULL DEFAULT 0, -- format 5's time for retention, to start the clock by
    keeps_all     BOOLEAN NOT NULL DEFAULT 0, -- made before format 3: prunes only if keep-days is set
    weighed_share INTEGER NOT NULL DEFAULT 0, -- the last share that is in `rounds` and `chains`
    generation    INTEGER NOT NULL DEFAULT 1, -- rises with each restore, copy and take-over
    sequence      INTEGER NOT NULL DEFAULT 0, -- rises with each start and each change to money
    doubt         TEXT,                       -- why data may be missing, until the operator confirms
    latest_seen   INTEGER NOT NULL DEFAULT 0, -- the highest generation seen in another copy's stamp
    confirmed     INTEGER NOT NULL DEFAULT 0, -- the sequence when the operator last confirmed
    backed_up     INTEGER,                    -- when the last backup was saved
    tls_key       TEXT,                       -- a copy of the data folder's tls.key, for backups
    tls_cert      TEXT,                       -- and of its tls.crt
    counted_share INTEGER NOT NULL DEFAULT 0  -- the last that is in claim_totals and works.last_share
);

-- One row, with a recent reading of the pool's clock.
CREATE TABLE clock (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    time   INTEGER NOT NULL,
    uptime INTEGER NOT NULL, -- the host's, in microseconds
    boot   TEXT NOT NULL     -- the host's id for that boot, or ''
);

-- One row for each time that the wall clock has moved against the pool's.
CREATE TABLE clock_steps (
    since       INTEGER PRIMARY KEY,
    wall_offset INTEGER NOT NULL -- from then on, the wall clock less the pool's, in microseconds
);

-- One row for each start of the server.
CREATE TABLE starts (
    sequence INTEGER PRIMARY KEY, -- the pool's sequence at that start
    run      INTEGER NOT NULL,    -- a random id, which is in every nonce leased until the next start
    time     INTEGER NOT NULL
);

----------------------------------------------------------------------------------------------------
-- Accounts and workers
----------------------------------------------------------------------------------------------------

-- Who is credited for shares. Account 1 is `default`, the operator's own. In the ledger, the id 0
-- stands for the pool's fees.
CREATE TABLE accounts (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    closed  INTEGER, -- when the operator closed it
    webhook TEXT,    -- where the alerts about its workers are posted
    webhook_format TEXT NOT NULL DEFAULT 'auto'
);

-- Where an account is paid on each chain.
CREATE TABLE addresses (
    account INTEGER NOT NULL REFERENCES accounts,
    chain   TEXT NOT NULL,
    address TEXT NOT NULL,
    PRIMARY KEY (account, chain)
) WITHOUT ROWID;

-- The tokens made through the API. The two token files in the data folder have no rows.
CREATE TABLE tokens (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL REFERENCES accounts,
    role      TEXT NOT NULL, -- worker, read or admin
    digest    BLOB NOT NULL, -- SHA-256 of the token, which is not stored
    created   INTEGER NOT NULL,
    revoked   INTEGER,
    ephemeral BOOLEAN NOT NULL DEFAULT 0 -- its workers are expected to come and go
);

-- One row for each device or outside miner that has connected.
CREATE TABLE workers (
    id            INTEGER PRIMARY KEY,
    name          TEXT NOT NULL, -- "host/device", or just "host"
    host          TEXT NOT NULL,
    account       INTEGER NOT NULL DEFAULT 1 REFERENCES accounts,
    device        TEXT,
    first_seen    INTEGER NOT NULL,
    last_seen     INTEGER NOT NULL,
    token         INTEGER NOT NULL DEFAULT 0,      -- 0 for a token file in the data folder
    control       TEXT NOT NULL DEFAULT 'running', -- running, draining, paused or stopped
    pruned_shares INTEGER NOT NULL DEFAULT 0,      -- how many of its shares have been removed
    -- From its last report:
    celsius       REAL,
    watts         REAL,
    throttles     INTEGER NOT NULL DEFAULT 0, -- a bit for each enum throttle
    fault         TEXT,                       -- why the device is quarantined
    -- Which worker it is:
    given_name    TEXT, -- the name in its requests, if that is not `name`
    first_name    TEXT, -- its name until it was first renamed, which its shares' proofs keep
    machine       INTEGER NOT NULL DEFAULT 0, -- these two are from its Adit-Instance header, or 0
    process       INTEGER NOT NULL DEFAULT 0,
    forgotten     BOOLEAN NOT NULL DEFAULT 0, -- by the operator, until it is next heard from
    -- Also from its last report:
    pci_address    TEXT,
    uuid           TEXT,
    memory_celsius REAL,
    fan_percent    REAL,
    core_mhz       REAL,
    memory_mhz     REAL
);
CREATE UNIQUE INDEX workers_by_name ON workers (name, account) WHERE NOT forgotten;

-- The prices that the operator has given. They are for estimates, and never reach the ledger.
CREATE TABLE prices (
    id       INTEGER PRIMARY KEY,
    kind     TEXT NOT NULL,    -- electricity, coin or reward
    chain    TEXT NOT NULL,    -- '' for electricity
    account  INTEGER NOT NULL, -- 0 for every account
    host     TEXT NOT NULL,    -- '' for every host
    since    INTEGER NOT NULL, -- the start of a day, in UTC
    value    REAL NOT NULL,    -- of a kWh, of a coin, or in coins of a block
    currency TEXT,
    UNIQUE (kind, chain, account, host, since)
);

----------------------------------------------------------------------------------------------------
-- Jobs
----------------------------------------------------------------------------------------------------

-- A template: all that is hashed besides the nonce. Jobs with the same template share a row, so a
-- nonce earns once, whichever job it is claimed through.
CREATE TABLE works (
    id         INTEGER PRIMARY KEY,
    algo       TEXT NOT NULL,
    template   BLOB NOT NULL,
    base_nonce BLOB,                       -- how its shares' nonces begin; set by the first share
    unkeyed    INTEGER NOT NULL DEFAULT 0, -- its shares from this id on are not in share_keys
    last_share INTEGER NOT NULL DEFAULT 0, -- as of pool.counted_share
    UNIQUE (algo, template)
);

-- Mining jobs, which come from an upstream, and jobs that a user has posted.
CREATE TABLE jobs (
    id         INTEGER PRIMARY KEY,
    work       INTEGER NOT NULL REFERENCES works,
    upstream   TEXT,             -- NULL for a posted job
    difficulty TEXT NOT NULL,
    target     BLOB NOT NULL,
    state      TEXT NOT NULL,    -- running, done, cancelled or replaced
    created    INTEGER NOT NULL,
    ended      INTEGER,
    height     INTEGER NOT NULL, -- of the block that would solve it, or 0 if that is not known
    chain      TEXT              -- NULL for a posted job, and for a public pool's job
);
CREATE INDEX jobs_by_end ON jobs (ended);
CREATE INDEX jobs_by_chain ON jobs (chain);
CREATE INDEX jobs_by_work ON jobs (work);

-- The range of a posted job, and its progress. Offsets count nonces from `start`.
CREATE TABLE posted_jobs (
    job      INTEGER PRIMARY KEY REFERENCES jobs,
    start    BLOB NOT NULL,
    count    INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    stop     TEXT NOT NULL,    -- first, lowest or all
    bound    INTEGER NOT NULL, -- no offset from this one on is needed
    leased   INTEGER NOT NULL, -- no offset from this one on has been leased
    settled  INTEGER NOT NULL, -- every offset below this one has been searched
    searched INTEGER NOT NULL  -- how many nonces have been searched
);

-- The ranges of offsets above a posted job's `settled` that have been searched.
CREATE TABLE searched_ranges (
    job   INTEGER NOT NULL REFERENCES jobs,
    first INTEGER NOT NULL,
    past  INTEGER NOT NULL, -- one more than the last offset
    PRIMARY KEY (job, first)
) WITHOUT ROWID;

-- The solutions of posted jobs.
CREATE TABLE solutions (
    job   INTEGER NOT NULL REFERENCES jobs,
    place INTEGER NOT NULL, -- the offset into the job
    nonce BLOB NOT NULL,
    hash  BLOB NOT NULL,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;

----------------------------------------------------------------------------------------------------
-- Shares
----------------------------------------------------------------------------------------------------

-- Accepted claims, in the order of their arrival. The table has no index, so a new share writes one
-- page. docs/internals/storage.md says how shares are found.
CREATE TABLE shares (
    id           INTEGER PRIMARY KEY,
    work         INTEGER NOT NULL REFERENCES works,
    suffix       BLOB NOT NULL, -- of the nonce, from where it differs from its work's base_nonce
    job          INTEGER NOT NULL REFERENCES jobs,
    worker       INTEGER NOT NULL REFERENCES workers,
    account      INTEGER NOT NULL REFERENCES accounts,
    difficulty   INTEGER NOT NULL, -- of its lease
    time         INTEGER NOT NULL,
    clock_offset INTEGER NOT NULL DEFAULT 0 -- the wall clock less the pool's, when it was accepted
);

-- The shares as they are shown and proved: with the whole nonce, and the wall time as `label`.
CREATE VIEW whole_shares AS
SELECT shares.id, work, algo, template,
       CAST(coalesce(substr(base_nonce, 1, length(base_nonce) - length(suffix)), '') || suffix
            AS BLOB) AS nonce,
       job, worker, account, difficulty, time, time + clock_offset AS label
FROM shares LEFT JOIN works ON works.id = work;

-- Finds duplicates among the shares that the writer no longer remembers. A share is here if its id
-- is below its work's `unkeyed`, so most never are.
CREATE TABLE share_keys (
    work   INTEGER NOT NULL,
    suffix BLOB NOT NULL,
    share  INTEGER NOT NULL,
    PRIMARY KEY (work, suffix)
) WITHOUT ROWID;
CREATE TRIGGER on_share_removed AFTER DELETE ON shares BEGIN
    DELETE FROM share_keys WHERE work = old.work AND suffix = old.suffix;
END;

-- Finds shares by time. Segment N is the 8,192 shares from id N << 13 on, and is added once the
-- next has begun.
CREATE TABLE segments (
    id       INTEGER PRIMARY KEY,
    earliest INTEGER NOT NULL, -- of its shares' times
    latest   INTEGER NOT NULL
);
CREATE INDEX segments_by_time ON segments (latest, earliest);

-- The ids of each segment, and then those of the newer shares, which may have any time.
CREATE VIEW share_ranges (first, last, earliest, latest) AS
SELECT id << 13, (id << 13) + 8191, earliest, latest FROM segments
UNION ALL
SELECT coalesce((SELECT max(id) + 1 FROM segments), 0) << 13, 1 << 62, -1 << 62, 1 << 62;

-- Finds shares by worker.
CREATE TABLE segment_workers (
    segment INTEGER NOT NULL REFERENCES segments,
    worker  INTEGER NOT NULL REFERENCES workers,
    places  TEXT NOT NULL, -- of its shares within the segment, as a JSON array
    PRIMARY KEY (segment, worker)
) WITHOUT ROWID;
CREATE TRIGGER on_segment AFTER INSERT ON segments BEGIN
    INSERT INTO segment_workers
    SELECT new.id, worker, json_group_array(id & 8191) FROM shares
    WHERE id BETWEEN new.id << 13 AND (new.id << 13) + 8191 GROUP BY worker;
END;
CREATE TRIGGER on_segment_removed AFTER DELETE ON segments BEGIN
    DELETE FROM segment_workers WHERE segment = old.id;
END;

-- How many of each worker's claims have had each status. It lacks the shares after
-- pool.counted_share, so read it through claim_counts.
CREATE TABLE claim_totals (
    worker INTEGER NOT NULL, -- 0 for claims on an unknown lease
    status TEXT NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (worker, status)
) WITHOUT ROWID;

-- A worker's exact count of a status is the sum of its rows here.
CREATE VIEW claim_counts AS
SELECT worker, status, count FROM claim_totals
UNION ALL
SELECT worker, 'accepted', 1 FROM shares WHERE id > (SELECT counted_share FROM pool);

-- How many shares have been forwarded to each public pool, and how it answered.
CREATE TABLE forward_totals (
    upstream TEXT NOT NULL,
    status   TEXT NOT NULL, -- sent, accepted, stale or rejected
    count    INTEGER NOT NULL,
    PRIMARY KEY (upstream, status)
) WITHOUT ROWID;

----------------------------------------------------------------------------------------------------
-- Reports and roll-ups
----------------------------------------------------------------------------------------------------

-- The latest counters of each run of a worker's process. They count from the process's start.
CREATE TABLE runs (
    worker      INTEGER NOT NULL REFERENCES workers,
    run         TEXT NOT NULL, -- an id that the process chose when it started
    algo        TEXT NOT NULL,
    hashes      INTEGER NOT NULL,
    elapsed     REAL NOT NULL,
    busy        REAL NOT NULL,
    -- The time lost to each enum idle_cause:
    waiting     REAL NOT NULL,
    server_away REAL NOT NULL,
    paused      REAL NOT NULL,
    stale       REAL NOT NULL DEFAULT 0,
    too_hot     REAL NOT NULL DEFAULT 0,
    restarting  REAL NOT NULL DEFAULT 0,
    time        INTEGER, -- of the last report
    tuning      REAL NOT NULL DEFAULT 0, -- one more idle cause
    PRIMARY KEY (worker, run, algo)
) WITHOUT ROWID;

-- One row for each report: what it added to its run's counters, and its sensor readings.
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
    restarting  REAL NOT NULL,
    tuning      REAL NOT NULL DEFAULT 0
);

-- Sums of shares and samples by the second, minute, hour and day. With a positive span, the subject
-- is a worker. With a negative span it is an account, or 0 for the whole pool. Time comes before
-- the subject in the key, so that one second's writes lie together.
CREATE TABLE rollups (
    span         INTEGER NOT NULL, -- in seconds
    start        INTEGER NOT NULL, -- in seconds since 1970
    subject      INTEGER NOT NULL,
    algo         TEXT NOT NULL,
    shares       INTEGER NOT NULL DEFAULT 0,
    work         REAL NOT NULL DEFAULT 0, -- the sum of the shares' difficulties
    work_squared REAL NOT NULL DEFAULT 0, -- the sum of their squares, for confidence intervals
    hashes       REAL NOT NULL DEFAULT 0, -- as reported
    last_report  INTEGER NOT NULL DEFAULT 0,
    elapsed      REAL NOT NULL DEFAULT 0,
    busy         REAL NOT NULL DEFAULT 0,
    waiting      REAL NOT NULL DEFAULT 0,
    server_away  REAL NOT NULL DEFAULT 0,
    paused       REAL NOT NULL DEFAULT 0,
    stale        REAL NOT NULL DEFAULT 0,
    too_hot      REAL NOT NULL DEFAULT 0,
    restarting   REAL NOT NULL DEFAULT 0,
    sensed       REAL NOT NULL DEFAULT 0, -- the seconds in which the temperature was known
    heat         REAL NOT NULL DEFAULT 0, -- degrees times seconds, so heat / sensed is the mean
    joules       REAL NOT NULL DEFAULT 0,
    metered      REAL NOT NULL DEFAULT 0, -- the hashes done while the power was known
    tuning       REAL NOT NULL DEFAULT 0, -- one more idle cause
    PRIMARY KEY (span, start, subject, algo)
) WITHOUT ROWID;

-- One row for each span of the roll-ups: 1, 60, 3600 and 86400.
CREATE TABLE spans (
    span  INTEGER PRIMARY KEY,
    since INTEGER NOT NULL DEFAULT 0 -- in seconds since 1970; earlier roll-ups may have been pruned
);

-- One row for each start that found roll-ups of the future, and removed them. The shares and samples
-- up to these ids whose time is `since` or later are from a wrong clock, and are in no roll-up.
CREATE TABLE misdated (
    since       INTEGER NOT NULL,
    last_share  INTEGER NOT NULL,
    last_sample INTEGER NOT NULL
);

----------------------------------------------------------------------------------------------------
-- Chains and blocks
----------------------------------------------------------------------------------------------------

-- What the pool knows of each chain that it has mined.
CREATE TABLE chains (
    chain        TEXT PRIMARY KEY,
    genesis      TEXT,    -- the hash of the first block, which identifies the network
    network      TEXT,    -- a node's name for the network
    decimals     INTEGER, -- of the coin, where only a node can say
    searched     INTEGER NOT NULL DEFAULT 0, -- all the pool's blocks up to this height are stored
    kept_work    REAL NOT NULL DEFAULT 0,    -- in its shares that are weighed and not yet pruned
    pruned_share INTEGER NOT NULL DEFAULT 0  -- the last of its shares that has been pruned
) WITHOUT ROWID;

-- The effort on each chain since the pool's last block there. Effort is the sum, over shares, of
-- the share's difficulty divided by its job's. A block takes an effort of 1 on average.
CREATE TABLE rounds (
    chain  TEXT PRIMARY KEY,
    effort REAL NOT NULL
) WITHOUT ROWID;

-- The blocks that the pool has solved, or has found to be its own by searching the chain.
CREATE TABLE blocks (
    id             INTEGER PRIMARY KEY,
    upstream       TEXT NOT NULL,
    worthless      BOOLEAN NOT NULL, -- it is on the devnet
    height         INTEGER NOT NULL,
    work           INTEGER NOT NULL REFERENCES works,
    nonce          BLOB NOT NULL,
    hash           BLOB NOT NULL,    -- the proof of work
    difficulty     TEXT NOT NULL,
    job            INTEGER NOT NULL REFERENCES jobs,
    worker         INTEGER NOT NULL REFERENCES workers, -- 0 if the finder is not known
    state          TEXT NOT NULL,    -- submitted, confirmed, final or orphaned
    time           INTEGER NOT NULL,
    chain          TEXT,
    chain_hash     BLOB,    -- the chain's id for the block, while it is in the chain
    genesis        TEXT,    -- identifies its network
    reward         TEXT,
    reward_source  TEXT,    -- chain or operator; or computed, if format 5 took it from a formula
    scheme         TEXT,    -- pplns, proportional or solo; NULL for a block from format 1
    pplns_window   REAL,    -- like the scheme and the fee, this is fixed when the block is found
    fee_millionths INTEGER,
    last_share     INTEGER, -- the last share that it pays for
    first_share    INTEGER, -- the first, once that has been worked out
    settled        INTEGER, -- when its statement was written
    held           BOOLEAN NOT NULL DEFAULT 0, -- found by a search; waits for the operator's release
    effort         REAL,                       -- of its round
    alerted        INTEGER NOT NULL DEFAULT 0, -- 1 after the alert "found", 2 after "orphaned"
    root           BLOB,    -- of its statement's Merkle tree; NULL until the tree is finished
    leaves         INTEGER, -- in that tree
    reason         TEXT,    -- why it is orphaned, or has no reward
    author         BLOB,    -- whom a Quantus block pays
    awarded        INTEGER REFERENCES accounts, -- the operator released it wholly to this account
    partial        BOOLEAN NOT NULL DEFAULT 0,  -- some shares that it should pay for were lost
    UNIQUE (work, nonce)
);
CREATE INDEX blocks_open ON blocks (id) WHERE settled IS NULL AND state != 'orphaned';
CREATE INDEX blocks_by_round ON blocks (chain, last_share);
CREATE INDEX blocks_by_job ON blocks (job);
CREATE INDEX blocks_by_state ON blocks (state);
CREATE INDEX blocks_with_news ON blocks (id) WHERE alerted < 1 + (state = 'orphaned');
CREATE INDEX blocks_computed ON blocks (id) WHERE reward_source = 'computed';

----------------------------------------------------------------------------------------------------
-- Statements and the ledger
----------------------------------------------------------------------------------------------------

-- A block's statement: each account's part of the reward. The parts sum to the reward.
CREATE TABLE payouts (
    id      INTEGER PRIMARY KEY,
    block   INTEGER NOT NULL REFERENCES blocks,
    account INTEGER NOT NULL, -- 0 for the fee
    work    TEXT,             -- the account's work that was counted; NULL for the fee
    amount  TEXT NOT NULL,
    payment INTEGER REFERENCES payments, -- the payment that finished paying it
    UNIQUE (block, account)
);
CREATE INDEX payouts_by_account ON payouts (account, payment);

-- The upper nodes of each statement's Merkle tree. A node at level 0 is the root of a subtree of up
-- to 256 shares, which a proof hashes again.
CREATE TABLE branches (
    block   INTEGER NOT NULL REFERENCES blocks,
    level   INTEGER NOT NULL,
    place   INTEGER NOT NULL, -- within the level, from 0
    node    BLOB,             -- NULL for the subtree that is to be hashed next
    newest  INTEGER,          -- at level 0: the subtree's first leaf, which is its newest share
    counted TEXT,             -- at level 0: the work in the subtrees before it
    PRIMARY KEY (block, level, place)
) WITHOUT ROWID;
CREATE INDEX branches_to_hash ON branches (block) WHERE node IS NULL;

-- The ledger. An account's balance on a chain is the sum of its entries. No entry is ever changed
-- or removed.
CREATE TABLE entries (
    id       INTEGER PRIMARY KEY,
    chain    TEXT NOT NULL,
    account  INTEGER NOT NULL, -- 0 for the fees
    kind     TEXT NOT NULL,    -- part, correction, payment, void or adjustment
    amount   TEXT NOT NULL,    -- what it adds to the balance, so it may be negative
    time     INTEGER NOT NULL, -- when the money moved: the time of its block or payment, if any
    recorded INTEGER NOT NULL, -- when the entry was written
    block    INTEGER REFERENCES blocks,
    payment  INTEGER REFERENCES payments,
    reason   TEXT
);
CREATE INDEX entries_by_account ON entries (chain, account, kind, time, amount);

-- Running totals of the entries. The balance is amount + adjusted - paid.
CREATE TABLE earnings (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL,
    chain     TEXT NOT NULL,
    worthless BOOLEAN NOT NULL,
    amount    TEXT NOT NULL,             -- parts and corrections
    adjusted  TEXT NOT NULL DEFAULT '0', -- adjustments
    paid      TEXT NOT NULL DEFAULT '0', -- payments, less those that are void
    UNIQUE (account, chain)
);

-- The payments that the operator has recorded.
CREATE TABLE payments (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL, -- 0 for a cost of the operator's wallet
    chain     TEXT NOT NULL,
    address   TEXT,             -- where it was sent
    amount    TEXT NOT NULL,
    reference TEXT NOT NULL COLLATE NOCASE, -- usually the transaction's id
    time      INTEGER NOT NULL,
    void      INTEGER REFERENCES entries    -- the entry that undid it
);
CREATE UNIQUE INDEX payments_by_reference ON payments (account, chain, reference) WHERE void IS NULL;

-- A batch is a file of payments that has been exported for a wallet to pay.
CREATE TABLE batches (
    id        INTEGER PRIMARY KEY,
    chain     TEXT NOT NULL,
    stamp     TEXT,          -- identifies the batch in its file, if the wallet's format has room
    summary   TEXT NOT NULL, -- what each address gets; identifies a file that has no stamp
    created   INTEGER NOT NULL,
    cancelled INTEGER,
    threshold TEXT           -- the least that it would pay an account; NULL if it was not exported
);

-- One account's payment in a batch.
CREATE TABLE batch_lines (
    id      INTEGER PRIMARY KEY,
    batch   INTEGER NOT NULL REFERENCES batches,
    account INTEGER NOT NULL REFERENCES accounts,
    address TEXT NOT NULL,
    amount  TEXT NOT NULL,
    payment INTEGER REFERENCES payments, -- NULL until it is recorded as paid
    UNIQUE (batch, account)
);
CREATE INDEX batch_lines_by_payment ON batch_lines (payment, account);

-- The lines that are neither paid nor cancelled. Their amounts cannot be exported again.
CREATE VIEW reservations AS
SELECT batch_lines.id AS line, batch, chain, account, address, amount
FROM batch_lines CROSS JOIN batches ON batches.id = batch
WHERE payment IS NULL AND cancelled IS NULL;

-- Each account's balance on each chain. `is_kept` marks what the operator keeps and does not pay
-- out: the fees, and the account `default` unless it has an address.
CREATE VIEW balances AS
SELECT id, account, chain, worthless, address, paid,
       amount_sub(amount_add(amount, adjusted), paid) AS balance,
       (SELECT amount_sum(amount) FROM reservations
        WHERE account = earnings.account AND chain = earnings.chain) AS reserved,
       account <= 1 AND address IS NULL AS is_kept
FROM earnings LEFT JOIN addresses USING (account, chain);

----------------------------------------------------------------------------------------------------
-- Alerts
----------------------------------------------------------------------------------------------------

-- Open and ended alerts. An alert for an event, such as a block, ends as it begins.
CREATE TABLE alerts (
    id      INTEGER PRIMARY KEY,
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL, -- such as a worker's name or a block's id
    message TEXT NOT NULL,
    began   INTEGER NOT NULL,
    ended   INTEGER,
    account INTEGER REFERENCES accounts, -- whose workers it is about; NULL if it is about the pool
    workers INTEGER NOT NULL DEFAULT 0,  -- how many workers it is about
    gone    INTEGER NOT NULL DEFAULT 0   -- once it has ended, how many of them did not come back
);
CREATE INDEX alerts_by_end ON alerts (ended);
CREATE INDEX alerts_by_kind ON alerts (kind);

-- The workers that each `worker_silent` alert is about.
CREATE TABLE silent_workers (
    alert  INTEGER NOT NULL REFERENCES alerts,
    worker INTEGER NOT NULL,
    PRIMARY KEY (alert, worker)
) WITHOUT ROWID;

-- The webhooks' queues: the beginnings and ends of alerts that have not been delivered yet.
CREATE TABLE notices (
    id      INTEGER PRIMARY KEY,
    alert   INTEGER NOT NULL REFERENCES alerts,
    of_end  BOOLEAN NOT NULL,
    account INTEGER REFERENCES accounts -- whose webhook it is for; NULL for the operator's
);

----------------------------------------------------------------------------------------------------
-- Factoring
--
-- A column `number` is the place of a number in its job's list, from 0. A large integer is decimal
-- in a TEXT column, and big-endian in a BLOB.
----------------------------------------------------------------------------------------------------

-- Factoring jobs. Their ids come from the same sequence as those of `jobs`.
CREATE TABLE ecm_jobs (
    id               INTEGER PRIMARY KEY,
    b1               INTEGER NOT NULL, -- 0 in a search
    curves           INTEGER NOT NULL, -- on each number; 0 in a search
    first_sigma      INTEGER NOT NULL,
    priority         INTEGER NOT NULL,
    stop             TEXT NOT NULL,    -- all, first or factored
    check_millionths INTEGER NOT NULL, -- the fraction of curves that a second worker runs again
    salt             INTEGER NOT NULL, -- chooses those curves
    state            TEXT NOT NULL,
    created          INTEGER NOT NULL,
    ended            INTEGER,
    curves_kept      BOOLEAN NOT NULL DEFAULT 1, -- false once pruning of its curves has begun
    b2               INTEGER NOT NULL DEFAULT 0, -- 0 for no stage 2, and in a search
    search           BOOLEAN NOT NULL DEFAULT 0, -- it chooses its own bounds and curves
    digits           INTEGER NOT NULL DEFAULT 0  -- the size after which a search ends, or 0
);

-- A job's numbers, each with its plan: the curves that it is to get. A search replaces a plan when
-- it goes on, and deletes the plan's curves. The counts remain after the curves are gone.
CREATE TABLE ecm_numbers (
    job          INTEGER NOT NULL REFERENCES ecm_jobs,
    number       INTEGER NOT NULL,
    done         INTEGER NOT NULL DEFAULT 0, -- of the plan's curves
    checked      INTEGER NOT NULL DEFAULT 0, -- confirmed by a second worker
    whole        INTEGER NOT NULL DEFAULT 0, -- gave the modulus itself as their factor
    value        TEXT NOT NULL,
    typed        TEXT NOT NULL,              -- the expression that the user gave
    modulus      TEXT,                       -- the divisor on which the curves run, if any do
    b1           INTEGER NOT NULL DEFAULT 0,
    b2           INTEGER NOT NULL DEFAULT 0,
    first_sigma  INTEGER NOT NULL DEFAULT 0,
    curves       INTEGER NOT NULL DEFAULT 0, -- 0 if the number needs none
    digits       INTEGER NOT NULL DEFAULT 0, -- the size of factor that a search is looking for
    wanted       INTEGER NOT NULL DEFAULT 0, -- all the curves for that size
    done_before  INTEGER NOT NULL DEFAULT 0, -- those of them that earlier plans have run
    past_done    INTEGER NOT NULL DEFAULT 0, -- the three counts, over all earlier plans
    past_checked INTEGER NOT NULL DEFAULT 0,
    past_whole   INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (job, number)
);

-- A number's factorisation so far. Its parts are coprime, and their powers multiply to the number.
CREATE TABLE ecm_parts (
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    rank   INTEGER NOT NULL, -- 0 for the largest part
    value  TEXT NOT NULL,
    power  INTEGER NOT NULL,
    prime  BOOLEAN,          -- NULL until it has been tested
    done_digits INTEGER NOT NULL DEFAULT 0, -- the size of factor to which it has been searched
    PRIMARY KEY (job, number, rank)
) WITHOUT ROWID;

-- Each proper divisor that a curve has found, with the lowest sigma that found it.
CREATE TABLE ecm_factors (
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    factor TEXT NOT NULL,
    sigma  INTEGER NOT NULL,
    stage  INTEGER NOT NULL DEFAULT 1,
    UNIQUE (job, number, factor)
);
CREATE INDEX ecm_factors_by_sigma ON ecm_factors (job, number, sigma);

-- The result of each curve of a number's plan, whose stage 1 ends at (X : Z) modulo the modulus N.
CREATE TABLE ecm_curves (
    job     INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    sigma   INTEGER NOT NULL,
    worker  INTEGER NOT NULL REFERENCES workers,
    checker INTEGER REFERENCES workers, -- a second worker that got the same result
    digest  INTEGER NOT NULL,           -- of the factors and x, for comparing results
    whole   BOOLEAN NOT NULL,           -- a factor is N itself
    factor  BLOB NOT NULL,              -- gcd(Z, N), which is usually 1
    x       BLOB,                       -- X / Z modulo N / factor, if that exists
    factor2 BLOB,                       -- stage 2's divisor of N / factor, unless that is 1
    PRIMARY KEY (job, number, sigma)
) WITHOUT ROWID;

-- The batches of curves that workers hold.
CREATE TABLE ecm_batches (
    id     INTEGER PRIMARY KEY,
    worker INTEGER NOT NULL REFERENCES workers,
    b1     INTEGER NOT NULL,
    bits   INTEGER NOT NULL, -- the width of the arithmetic
    rounds INTEGER NOT NULL, -- how many times it fills the worker's device
    began  INTEGER NOT NULL,
    b2     INTEGER NOT NULL DEFAULT 0
);

-- The curves in a batch, as runs of consecutive sigmas on one number.
CREATE TABLE ecm_leases (
    batch  INTEGER NOT NULL REFERENCES ecm_batches,
    place  INTEGER NOT NULL, -- within the batch
    job    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    sigma  INTEGER NOT NULL, -- the first
    curves INTEGER NOT NULL,
    PRIMARY KEY (batch, place)
) WITHOUT ROWID;

-- Curves on which two workers disagree, until the server has run the curve itself.
CREATE TABLE ecm_disputes (
    job           INTEGER NOT NULL,
    number        INTEGER NOT NULL,
    sigma         INTEGER NOT NULL,
    author        INTEGER NOT NULL REFERENCES workers, -- whose result is stored
    author_digest INTEGER NOT NULL,
    rival         INTEGER NOT NULL REFERENCES workers,
    rival_digest  INTEGER NOT NULL
);

-- The workers that cannot run some of a job's curves, each with the reason that it gave.
CREATE TABLE ecm_declines (
    job    INTEGER NOT NULL,
    worker INTEGER NOT NULL REFERENCES workers,
    reason TEXT NOT NULL,
    PRIMARY KEY (job, worker)
) WITHOUT ROWID;

-- The workers that gave a wrong result in a job, each with the first curve that was wrong.
CREATE TABLE ecm_wrong_workers (
    job    INTEGER NOT NULL,
    worker INTEGER NOT NULL REFERENCES workers,
    number INTEGER NOT NULL,
    sigma  INTEGER NOT NULL,
    PRIMARY KEY (job, worker)
) WITHOUT ROWID;

----------------------------------------------------------------------------------------------------
-- Triggers
----------------------------------------------------------------------------------------------------

-- These advance pool.sequence, so that a database that was rolled back can be recognised.
CREATE TRIGGER on_start AFTER INSERT ON starts BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_entry AFTER INSERT ON entries BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_block AFTER INSERT ON blocks BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_batch AFTER INSERT ON batches BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_address AFTER INSERT ON addresses BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_new_address AFTER UPDATE ON addresses BEGIN UPDATE pool SET sequence = sequence + 1; END;
