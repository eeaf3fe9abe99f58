SELECT job, height, nonce, hash, state, chain_hash, time, reward, reward_source
FROM blocks
WHERE settled IS NULL AND state != 'orphaned' AND (state != 'final' OR reward IS NULL)
ORDER BY id;
