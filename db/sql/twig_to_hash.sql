SELECT block, place, newest, counted FROM branches INDEXED BY branches_to_hash
WHERE node IS NULL ORDER BY block LIMIT 1;
