-- The vacuum mode takes effect only before the first table.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 67108864;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -32768;

-- The index of the arrivals, in memory. A start moves them on before it takes any more.
PRAGMA temp_store = MEMORY;
CREATE TEMP TABLE arrival_keys (work INTEGER, nonce BLOB, PRIMARY KEY (work, nonce)) WITHOUT ROWID;
