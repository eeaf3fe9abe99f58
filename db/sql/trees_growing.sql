SELECT count(*) FROM branches INDEXED BY branches_to_hash WHERE node IS NULL;
