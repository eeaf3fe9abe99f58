-- The first that is ready. A round begins at the last block that was not orphaned, so a
-- proportional statement waits until the blocks before it are decided.
SELECT id, chain, scheme, pplns_window, fee_millionths, difficulty, reward,
       coalesce((SELECT account FROM workers WHERE id = worker), 0),
       coalesce((SELECT last_share FROM blocks AS earlier
                 WHERE chain = block.chain AND last_share < block.last_share AND state != 'orphaned'
                 ORDER BY last_share DESC LIMIT 1), 0),
       last_share
FROM blocks AS block
WHERE settled IS NULL AND state != 'orphaned' AND state = 'final' AND reward IS NOT NULL
  AND NOT (scheme = 'proportional'
           AND EXISTS (SELECT 1 FROM blocks AS earlier INDEXED BY blocks_open
                       WHERE settled IS NULL AND state != 'orphaned' AND state != 'final'
                         AND chain = block.chain AND last_share < block.last_share))
ORDER BY id LIMIT 1;
