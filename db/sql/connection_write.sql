-- The vacuum mode takes effect only before the first table.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 67108864;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -32768;
PRAGMA temp_store = MEMORY;
