-- The first that is ready. A round begins at the last block that was not orphaned, so a
-- proportional statement waits until the blocks before it are decided.
SELECT id FROM blocks AS block
WHERE settled IS NULL AND state != 'orphaned' AND state = 'final' AND reward IS NOT NULL AND NOT held
  AND NOT (scheme = 'proportional'
           AND EXISTS (SELECT 1 FROM blocks AS earlier INDEXED BY blocks_open
                       WHERE settled IS NULL AND state != 'orphaned' AND state != 'final'
                         AND chain = block.chain AND last_share < block.last_share))
ORDER BY id LIMIT 1;
