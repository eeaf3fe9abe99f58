SELECT id FROM blocks WHERE settled IS NULL AND state != 'orphaned' AND time < :before
UNION ALL
SELECT id FROM branches CROSS JOIN blocks ON id = block WHERE node IS NULL AND time < :before
LIMIT 1;
