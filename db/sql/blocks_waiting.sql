-- The blocks that need the operator: held ones, and those whose reward could not be read.
SELECT id, height, held, upstream,
       coalesce(reason, iif(state = 'final' AND reward IS NULL, 'no node has given it', NULL)) AS unread
FROM blocks
WHERE id IN (SELECT id FROM blocks WHERE settled IS NULL AND state != 'orphaned'
             UNION ALL SELECT id FROM blocks WHERE reward_source = 'computed')
  AND state != 'submitted' AND (held OR unread IS NOT NULL)
ORDER BY id LIMIT 1000;
