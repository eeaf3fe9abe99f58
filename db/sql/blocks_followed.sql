-- The last column is an enum reward_source.
SELECT job, height, nonce, hash, state, chain_hash, time, reward,
       CASE reward_source WHEN 'chain' THEN 1 ELSE 2 END
FROM blocks
WHERE settled IS NULL AND state != 'orphaned' AND (state != 'final' OR reward IS NULL)
ORDER BY id;
