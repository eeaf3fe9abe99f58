SELECT id FROM blocks WHERE settled IS NULL AND state != 'orphaned' AND first_share IS NULL LIMIT 1;
