-- Amounts and sums of work take 128 bits, so they are decimal text.

-- Whose blocks a job could find. NULL for a posted job, and for a public pool's.
ALTER TABLE jobs ADD COLUMN chain TEXT;
UPDATE jobs SET chain = upstream WHERE upstream IS NOT NULL;
CREATE INDEX jobs_by_chain ON jobs (chain);

-- Whether a server is using the database, or crashed while it was.
ALTER TABLE pool ADD COLUMN running BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN restored BOOLEAN NOT NULL DEFAULT 0; -- since the last start

-- The last job and share before each crash, until the chain has been searched for the blocks that
-- were sent after them and not stored.
CREATE TABLE crashes (
    job        INTEGER PRIMARY KEY REFERENCES jobs,
    last_share INTEGER NOT NULL,
    restored   BOOLEAN NOT NULL -- it was no crash, but a return to a backup
);

CREATE TABLE tokens (
    id      INTEGER PRIMARY KEY,
    account INTEGER NOT NULL REFERENCES accounts,
    role    TEXT NOT NULL,
    digest  BLOB NOT NULL, -- SHA-256 of the token, which is not kept
    created INTEGER NOT NULL,
    revoked INTEGER
);

CREATE TABLE addresses (
    account INTEGER NOT NULL REFERENCES accounts,
    chain   TEXT NOT NULL,
    address TEXT NOT NULL,
    PRIMARY KEY (account, chain)
) WITHOUT ROWID;

-- A block's worker is 0 if the block was found again on its chain, and not yet its finder.
ALTER TABLE blocks ADD COLUMN chain TEXT;
ALTER TABLE blocks ADD COLUMN chain_hash BLOB;    -- the chain's name for it, while it is in the chain
ALTER TABLE blocks ADD COLUMN genesis TEXT;       -- tells its network from another
ALTER TABLE blocks ADD COLUMN reward TEXT;
ALTER TABLE blocks ADD COLUMN reward_source TEXT;
ALTER TABLE blocks ADD COLUMN scheme TEXT;        -- these four are fixed when it is found
ALTER TABLE blocks ADD COLUMN pplns_window REAL;
ALTER TABLE blocks ADD COLUMN fee_millionths INTEGER;
ALTER TABLE blocks ADD COLUMN last_share INTEGER; -- the last that it pays for
ALTER TABLE blocks ADD COLUMN first_share INTEGER; -- and the first, once that has been worked out
ALTER TABLE blocks ADD COLUMN settled INTEGER;    -- when its statement was written

-- Found again after a restore. It may have been paid, so it waits for the operator's word.
ALTER TABLE blocks ADD COLUMN held BOOLEAN NOT NULL DEFAULT 0;

-- Earlier blocks are the devnet's, and have neither a reward nor a statement.
UPDATE blocks
SET chain = upstream, chain_hash = hash, settled = time,
    last_share = (SELECT id FROM shares WHERE work = blocks.work AND nonce = blocks.nonce);

CREATE INDEX blocks_open ON blocks (id) WHERE settled IS NULL AND state != 'orphaned';
CREATE INDEX blocks_by_round ON blocks (chain, last_share);

CREATE TABLE payments (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL REFERENCES accounts,
    chain     TEXT NOT NULL,
    address   TEXT, -- the account's at the time
    amount    TEXT NOT NULL,
    reference TEXT NOT NULL COLLATE NOCASE,
    time      INTEGER NOT NULL,
    UNIQUE (account, chain, reference)
);

-- The parts of each block's statement, which add up to its reward.
CREATE TABLE payouts (
    id      INTEGER PRIMARY KEY,
    block   INTEGER NOT NULL REFERENCES blocks,
    account INTEGER NOT NULL, -- 0 for the fee
    work    TEXT,
    amount  TEXT NOT NULL,
    payment INTEGER REFERENCES payments,
    UNIQUE (block, account)
);
CREATE INDEX payouts_by_account ON payouts (account, payment);

-- The sum of each account's parts on each chain, paid or not.
CREATE TABLE earnings (
    id        INTEGER PRIMARY KEY,
    account   INTEGER NOT NULL,
    chain     TEXT NOT NULL,
    worthless BOOLEAN NOT NULL,
    amount    TEXT NOT NULL,
    UNIQUE (account, chain)
);

-- Shares sent on to public pools.
CREATE TABLE forward_totals (
    upstream TEXT NOT NULL,
    status   TEXT NOT NULL,
    count    INTEGER NOT NULL,
    PRIMARY KEY (upstream, status)
) WITHOUT ROWID;
