-- The first that is ready. A round begins at the last block that was not orphaned, so a new
-- proportional statement waits until the blocks before it are decided.
SELECT id FROM blocks AS block
WHERE settled IS NULL AND state != 'orphaned' AND state = 'final' AND NOT held
  AND reward_source IN ('chain', 'operator')
  AND NOT (scheme = 'proportional' AND NOT EXISTS (SELECT 1 FROM payouts WHERE block = block.id)
           AND EXISTS (SELECT 1 FROM blocks AS earlier INDEXED BY blocks_open
                       WHERE settled IS NULL AND state != 'orphaned' AND state != 'final'
                         AND chain = block.chain AND last_share < block.last_share))
ORDER BY id LIMIT 1;
