SELECT job, height, nonce, hash, state, chain_hash, time,
       iif(reward_source = 'computed', NULL, reward), reason, genesis, template, algo, upstream, chain,
       coalesce((SELECT created FROM jobs WHERE id = job), time)
FROM blocks CROSS JOIN works ON works.id = work
WHERE blocks.id IN (
    SELECT id FROM blocks
    WHERE settled IS NULL AND state != 'orphaned' AND (state != 'final' OR reward IS NULL)
    UNION ALL SELECT id FROM blocks WHERE reward_source = 'computed'
    UNION ALL SELECT id FROM (SELECT id, state, time FROM blocks ORDER BY id DESC LIMIT 1000)
    WHERE state = 'orphaned' AND time > :orphans_since)
ORDER BY blocks.id;
