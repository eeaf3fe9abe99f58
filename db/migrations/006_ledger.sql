-- The ledger. An account's balance on a chain is the sum of its entries, which are only ever added.
CREATE TABLE entries (
    id       INTEGER PRIMARY KEY,
    chain    TEXT NOT NULL,
    account  INTEGER NOT NULL, -- 0 for the fees
    kind     TEXT NOT NULL,    -- part, correction, payment, void or adjustment
    amount   TEXT NOT NULL,    -- what it adds to the balance, so it may have a minus
    time     INTEGER NOT NULL, -- when the money moved: that of its block or payment, if it has one
    recorded INTEGER NOT NULL,
    block    INTEGER REFERENCES blocks,
    payment  INTEGER REFERENCES payments,
    reason   TEXT
);
CREATE INDEX entries_by_account ON entries (chain, account, kind, time, amount);

-- The pool's clock. Until it has a step, it is the wall clock, by which all times so far were stored.
CREATE TABLE clock (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    time   INTEGER NOT NULL,
    uptime INTEGER NOT NULL, -- the host's, in microseconds
    boot   TEXT NOT NULL     -- the host's id for that boot, or ''
);
CREATE TABLE clock_steps (
    since       INTEGER PRIMARY KEY,
    wall_offset INTEGER NOT NULL -- from then on, the wall clock less the pool's, in microseconds
);

-- A round's effort is counted apart from the roll-ups.
ALTER TABLE pool ADD COLUMN weighed_share INTEGER NOT NULL DEFAULT 0;
UPDATE pool SET weighed_share = rolled_share;
CREATE TABLE misdated (
    since       INTEGER NOT NULL,
    last_share  INTEGER NOT NULL,
    last_sample INTEGER NOT NULL
);

INSERT INTO entries (chain, account, kind, amount, time, recorded, block, payment)
SELECT chain, account, 'part', amount, time, settled, block, NULL
FROM payouts CROSS JOIN blocks ON blocks.id = block
UNION ALL
SELECT chain, account, 'payment', '-' || amount, time, time, NULL, id FROM payments
ORDER BY 6;

-- Running totals, which every export holds to the entries. The balance is amount + adjusted - paid.
ALTER TABLE earnings ADD COLUMN adjusted TEXT NOT NULL DEFAULT '0';
ALTER TABLE earnings ADD COLUMN paid TEXT NOT NULL DEFAULT '0';
UPDATE earnings SET paid = (SELECT amount_sum(amount) FROM payments
                            WHERE account = earnings.account AND chain = earnings.chain);

-- A payment of account 0 is a cost of the operator's wallet. A void payment frees its reference.
CREATE TABLE new_payments (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL,
    chain     TEXT NOT NULL,
    address   TEXT,
    amount    TEXT NOT NULL,
    reference TEXT NOT NULL COLLATE NOCASE,
    time      INTEGER NOT NULL,
    void      INTEGER REFERENCES entries -- the entry that undoes it
);
INSERT INTO new_payments SELECT *, NULL FROM payments;
DROP TABLE payments;
ALTER TABLE new_payments RENAME TO payments;
CREATE UNIQUE INDEX payments_by_reference ON payments (account, chain, reference) WHERE void IS NULL;

-- What has been exported for a wallet to pay. A line is reserved until it has a payment, or its
-- batch is cancelled.
CREATE TABLE batches (
    id        INTEGER PRIMARY KEY,
    chain     TEXT NOT NULL,
    stamp     TEXT,          -- names it in its file, where the wallet's format has room
    summary   TEXT NOT NULL, -- what each address gets, which names it where there is none
    created   INTEGER NOT NULL,
    cancelled INTEGER,
    threshold TEXT
);
CREATE TABLE batch_lines (
    id      INTEGER PRIMARY KEY,
    batch   INTEGER NOT NULL REFERENCES batches,
    account INTEGER NOT NULL REFERENCES accounts,
    address TEXT NOT NULL,
    amount  TEXT NOT NULL,
    payment INTEGER REFERENCES payments,
    UNIQUE (batch, account)
);
CREATE INDEX batch_lines_by_payment ON batch_lines (payment, account);

CREATE VIEW reservations AS
SELECT batch_lines.id AS line, batch, chain, account, address, amount
FROM batch_lines CROSS JOIN batches ON batches.id = batch
WHERE payment IS NULL AND cancelled IS NULL;

-- The fees are the operator's to keep. So is the account `default`, unless it has an address.
CREATE VIEW balances AS
SELECT id, account, chain, worthless, address, paid,
       amount_sub(amount_add(amount, adjusted), paid) AS balance,
       (SELECT amount_sum(amount) FROM reservations
        WHERE account = earnings.account AND chain = earnings.chain) AS reserved,
       account <= 1 AND address IS NULL AS is_kept
FROM earnings LEFT JOIN addresses USING (account, chain);

-- Why it is orphaned, or has no reward.
ALTER TABLE blocks ADD COLUMN reason TEXT;
-- Whom a Quantus block pays. It tells the pool's blocks that another program's miner found.
ALTER TABLE blocks ADD COLUMN author BLOB;
-- The account to which the operator has released all of it.
ALTER TABLE blocks ADD COLUMN awarded INTEGER REFERENCES accounts;
-- Some of the shares that it should pay for are gone.
ALTER TABLE blocks ADD COLUMN partial BOOLEAN NOT NULL DEFAULT 0;
-- Finds the blocks whose reward a formula gave, which are to be read from their chain.
CREATE INDEX blocks_computed ON blocks (id) WHERE reward_source = 'computed';

CREATE TABLE chains (
    chain        TEXT PRIMARY KEY,
    genesis      TEXT,    -- of the network that the pool mines
    network      TEXT,    -- a node's name for that
    decimals     INTEGER, -- of its coin, where a node has to say
    searched     INTEGER NOT NULL DEFAULT 0, -- up to this height, every block of the pool's is stored
    kept_work    REAL NOT NULL DEFAULT 0,    -- in its shares that are rolled up, and not yet removed
    pruned_share INTEGER NOT NULL DEFAULT 0  -- the last of its shares that has been removed
) WITHOUT ROWID;

INSERT INTO chains (chain, genesis, searched, pruned_share)
SELECT chain,
       (SELECT genesis FROM blocks WHERE chain = mined.chain AND genesis IS NOT NULL
        ORDER BY state != 'orphaned' DESC, id DESC LIMIT 1),
       coalesce((SELECT height - 1 FROM jobs
                 WHERE chain = mined.chain AND height > 0
                   AND id <= coalesce((SELECT min(job) FROM crashes CROSS JOIN jobs AS crashed
                                       ON crashed.id = job WHERE chain = mined.chain), last_job)
                 ORDER BY id DESC LIMIT 1), 0),
       coalesce((SELECT id - 1 FROM (SELECT id, job FROM shares ORDER BY id LIMIT 1)
                 WHERE job >= first_job), 0)
FROM (SELECT chain, min(id) AS first_job, max(id) AS last_job FROM jobs
      WHERE chain IS NOT NULL GROUP BY chain) AS mined;

UPDATE chains SET kept_work = work
FROM (SELECT chain AS its_chain, total(shares.difficulty) AS work
      FROM shares CROSS JOIN jobs ON jobs.id = job
      WHERE shares.id <= (SELECT rolled_share FROM pool) GROUP BY chain)
WHERE chain = its_chain;

-- Each restore, copy and take-over begins a generation, and the latest one's copy of the database
-- is the one that counts. The sequence rises with each start, and each change that bears on money.
ALTER TABLE pool ADD COLUMN generation INTEGER NOT NULL DEFAULT 1;
ALTER TABLE pool ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN doubt TEXT;            -- why the books may be behind, until confirmed
ALTER TABLE pool ADD COLUMN latest_seen INTEGER NOT NULL DEFAULT 0; -- of other copies' generations
ALTER TABLE pool ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;   -- the sequence, at that time
ALTER TABLE pool ADD COLUMN backed_up INTEGER;

CREATE TABLE starts (
    sequence INTEGER PRIMARY KEY, -- the first of that run
    run      INTEGER NOT NULL,    -- random, and in each of its nonces
    time     INTEGER NOT NULL
);

CREATE TRIGGER on_start AFTER INSERT ON starts BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_entry AFTER INSERT ON entries BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_block AFTER INSERT ON blocks BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_batch AFTER INSERT ON batches BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_address AFTER INSERT ON addresses BEGIN UPDATE pool SET sequence = sequence + 1; END;
CREATE TRIGGER on_new_address AFTER UPDATE ON addresses BEGIN UPDATE pool SET sequence = sequence + 1; END;

-- The chain is now searched all the time, so a crash needs no note.
UPDATE pool SET doubt = 'the database was restored from a backup'
WHERE EXISTS (SELECT 1 FROM crashes WHERE restored);
DROP TABLE crashes;
ALTER TABLE pool DROP COLUMN running;

-- A new cause of idle time.
ALTER TABLE runs ADD COLUMN tuning REAL NOT NULL DEFAULT 0;
ALTER TABLE samples ADD COLUMN tuning REAL NOT NULL DEFAULT 0;
ALTER TABLE rollups ADD COLUMN tuning REAL NOT NULL DEFAULT 0;

ALTER TABLE accounts ADD COLUMN closed INTEGER;
ALTER TABLE accounts ADD COLUMN webhook TEXT;
ALTER TABLE tokens ADD COLUMN ephemeral BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN account INTEGER REFERENCES accounts;
ALTER TABLE notices ADD COLUMN account INTEGER REFERENCES accounts;
UPDATE alerts SET account = (SELECT account FROM workers WHERE name = subject)
WHERE kind LIKE 'worker%';

-- A worker's name becomes unique only within its account.
CREATE TABLE new_workers (
    id            INTEGER PRIMARY KEY,
    name          TEXT NOT NULL,
    host          TEXT NOT NULL,
    account       INTEGER NOT NULL DEFAULT 1 REFERENCES accounts,
    device        TEXT,
    first_seen    INTEGER NOT NULL,
    last_seen     INTEGER NOT NULL,
    token         INTEGER NOT NULL DEFAULT 0,
    control       TEXT NOT NULL DEFAULT 'running',
    pruned_shares INTEGER NOT NULL DEFAULT 0,
    celsius       REAL,
    watts         REAL,
    throttles     INTEGER NOT NULL DEFAULT 0,
    fault         TEXT,
    given_name    TEXT,
    first_name    TEXT,
    machine       INTEGER NOT NULL DEFAULT 0,
    process       INTEGER NOT NULL DEFAULT 0,
    forgotten     BOOLEAN NOT NULL DEFAULT 0
);
INSERT INTO new_workers SELECT *, NULL, NULL, 0, 0, 0 FROM workers;
DROP TABLE workers;
ALTER TABLE new_workers RENAME TO workers;
CREATE UNIQUE INDEX workers_by_name ON workers (name, account) WHERE NOT forgotten;

-- A copy of the server's own TLS key, so that backups hold it.
ALTER TABLE pool ADD COLUMN tls_key TEXT;
ALTER TABLE pool ADD COLUMN tls_cert TEXT;

ALTER TABLE accounts ADD COLUMN webhook_format TEXT NOT NULL DEFAULT 'auto';
ALTER TABLE alerts ADD COLUMN workers INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN gone INTEGER NOT NULL DEFAULT 0;
UPDATE alerts SET workers = 1 WHERE kind LIKE 'worker%';
CREATE TABLE silent_workers (
    alert  INTEGER NOT NULL REFERENCES alerts,
    worker INTEGER NOT NULL,
    PRIMARY KEY (alert, worker)
) WITHOUT ROWID;
INSERT INTO silent_workers
SELECT alerts.id, workers.id FROM alerts JOIN workers ON name = subject WHERE kind = 'worker_silent';

-- More of a worker's last report, and the prices of electricity and of coins.
ALTER TABLE workers ADD COLUMN pci_address TEXT;
ALTER TABLE workers ADD COLUMN uuid TEXT;
ALTER TABLE workers ADD COLUMN memory_celsius REAL;
ALTER TABLE workers ADD COLUMN fan_percent REAL;
ALTER TABLE workers ADD COLUMN core_mhz REAL;
ALTER TABLE workers ADD COLUMN memory_mhz REAL;
CREATE TABLE prices (
    id       INTEGER PRIMARY KEY,
    kind     TEXT NOT NULL,
    chain    TEXT NOT NULL,
    account  INTEGER NOT NULL,
    host     TEXT NOT NULL,
    since    INTEGER NOT NULL,
    value    REAL NOT NULL,
    currency TEXT,
    UNIQUE (kind, chain, account, host, since)
);

-- Shares lose their two indexes, and the part of the nonce that their work's other shares have too.
-- No statement here sorts the shares, as they may not fit in memory.
DROP INDEX shares_by_worker;
INSERT OR IGNORE INTO shares SELECT NULL, * FROM arrivals ORDER BY rowid;
DROP TABLE arrivals;
ALTER TABLE pool ADD COLUMN counted_share INTEGER NOT NULL DEFAULT 0;
UPDATE pool SET counted_share = coalesce((SELECT max(id) FROM shares), 0);

ALTER TABLE works ADD COLUMN base_nonce BLOB;
ALTER TABLE works ADD COLUMN unkeyed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE works ADD COLUMN last_share INTEGER NOT NULL DEFAULT 0;
UPDATE works SET (base_nonce, unkeyed, last_share) = (
    SELECT min(nonce), coalesce(max(min(id), max(id) - 65536), 0), coalesce(max(id), 0)
    FROM shares WHERE work = works.id);

ALTER TABLE shares RENAME TO old_shares;
CREATE TABLE shares (
    id           INTEGER PRIMARY KEY,
    work         INTEGER NOT NULL REFERENCES works,
    suffix       BLOB NOT NULL,
    job          INTEGER NOT NULL REFERENCES jobs,
    worker       INTEGER NOT NULL REFERENCES workers,
    account      INTEGER NOT NULL REFERENCES accounts,
    difficulty   INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    clock_offset INTEGER NOT NULL DEFAULT 0
);
INSERT INTO shares
SELECT old_shares.id, work, nonce_suffix(base_nonce, nonce), job, worker, account, difficulty, time, 0
FROM old_shares LEFT JOIN works ON works.id = work ORDER BY old_shares.id;
DROP TABLE old_shares;

CREATE VIEW whole_shares AS
SELECT shares.id, work, algo, template,
       CAST(coalesce(substr(base_nonce, 1, length(base_nonce) - length(suffix)), '') || suffix
            AS BLOB) AS nonce,
       job, worker, account, difficulty, time, time + clock_offset AS label
FROM shares LEFT JOIN works ON works.id = work;
CREATE TABLE share_keys (
    work   INTEGER NOT NULL,
    suffix BLOB NOT NULL,
    share  INTEGER NOT NULL,
    PRIMARY KEY (work, suffix)
) WITHOUT ROWID;
CREATE TRIGGER on_share_removed AFTER DELETE ON shares BEGIN
    DELETE FROM share_keys WHERE work = old.work AND suffix = old.suffix;
END;
CREATE TABLE segments (
    id       INTEGER PRIMARY KEY,
    earliest INTEGER NOT NULL,
    latest   INTEGER NOT NULL
);
CREATE INDEX segments_by_time ON segments (latest, earliest);
CREATE VIEW share_ranges (first, last, earliest, latest) AS
SELECT id << 13, (id << 13) + 8191, earliest, latest FROM segments
UNION ALL
SELECT coalesce((SELECT max(id) + 1 FROM segments), 0) << 13, 1 << 62, -1 << 62, 1 << 62;
CREATE TABLE segment_workers (
    segment INTEGER NOT NULL REFERENCES segments,
    worker  INTEGER NOT NULL REFERENCES workers,
    places  TEXT NOT NULL,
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
CREATE VIEW claim_counts AS
SELECT worker, status, count FROM claim_totals
UNION ALL
SELECT worker, 'accepted', 1 FROM shares WHERE id > (SELECT counted_share FROM pool);

INSERT INTO share_keys
SELECT work, suffix, shares.id FROM shares CROSS JOIN works ON works.id = work WHERE shares.id < unkeyed;

WITH RECURSIVE numbers (number) AS (
    SELECT min(id) >> 13 FROM shares
    UNION ALL
    SELECT (SELECT min(id) >> 13 FROM shares WHERE id >= (number + 1) << 13) FROM numbers
    WHERE number IS NOT NULL)
INSERT INTO segments
SELECT number,
       (SELECT min(time) FROM shares WHERE id BETWEEN number << 13 AND (number << 13) + 8191),
       (SELECT max(time) FROM shares WHERE id BETWEEN number << 13 AND (number << 13) + 8191)
FROM numbers WHERE number < (SELECT max(id) >> 13 FROM shares);

-- Factoring gains stage 2, the search by size of factor, and declines.
ALTER TABLE ecm_jobs ADD COLUMN b2 INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_jobs ADD COLUMN search BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE ecm_jobs ADD COLUMN digits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_parts ADD COLUMN done_digits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_factors ADD COLUMN stage INTEGER NOT NULL DEFAULT 1;
ALTER TABLE ecm_curves ADD COLUMN factor2 BLOB;
ALTER TABLE ecm_batches ADD COLUMN b2 INTEGER NOT NULL DEFAULT 0;

-- Each number has its own plan, which for a job of format 5 is the job's.
ALTER TABLE ecm_numbers ADD COLUMN modulus TEXT;
ALTER TABLE ecm_numbers ADD COLUMN b1 INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN b2 INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN first_sigma INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN curves INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN digits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN wanted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN done_before INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN past_done INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN past_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ecm_numbers ADD COLUMN past_whole INTEGER NOT NULL DEFAULT 0;
UPDATE ecm_numbers
SET modulus = value, b1 = ecm_jobs.b1, first_sigma = ecm_jobs.first_sigma,
    curves = ecm_jobs.curves, wanted = ecm_jobs.curves
FROM ecm_jobs WHERE id = job;

CREATE TABLE ecm_declines (
    job    INTEGER NOT NULL,
    worker INTEGER NOT NULL REFERENCES workers,
    reason TEXT NOT NULL,
    PRIMARY KEY (job, worker)
) WITHOUT ROWID;
