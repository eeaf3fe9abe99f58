-- The last share that may go now: it is in the roll-ups, no open block or growing tree needs it,
-- and it is not the newest, whose id would be used again.
SELECT min(rolled_share, (SELECT max(id) - 1 FROM shares),
           (SELECT max(id) FROM (SELECT id FROM shares ORDER BY id LIMIT :rows)),
           (SELECT coalesce(min(coalesce(first_share, 0)) - 1, 1 << 62) FROM blocks
            WHERE settled IS NULL AND state != 'orphaned'),
           (SELECT coalesce(min(first_share) - 1, 1 << 62)
            FROM branches CROSS JOIN blocks ON blocks.id = block WHERE node IS NULL))
FROM pool;
