SELECT id FROM blocks WHERE settled IS NULL AND state != 'orphaned' AND time < :before LIMIT 1;
