-- A final block stays final, and nothing but that undoes an orphan. The operator's word on a reward
-- stands.
INSERT INTO blocks (upstream, worthless, height, work, nonce, hash, difficulty, job, worker, state,
                    time, chain, chain_hash, genesis, reward, reward_source, scheme, pplns_window,
                    fee_millionths, last_share, held)
VALUES (:upstream, :worthless, :height, :work, :nonce, :hash, :difficulty, :job, :worker, :state,
        :time, :chain, :chain_hash, nullif(:genesis, ''), :reward, :reward_source, :scheme,
        :pplns_window, :fee_millionths,
        coalesce((SELECT id FROM shares WHERE work = :work AND nonce = :nonce),
                 nullif(:last_share, 0), (SELECT max(id) FROM shares), 0),
        NOT :worker AND EXISTS (SELECT 1 FROM crashes WHERE job = :job AND restored))
ON CONFLICT DO UPDATE
SET state = :state, height = :height, chain_hash = :chain_hash,
    genesis = coalesce(excluded.genesis, genesis),
    reward = CASE WHEN :state = 'orphaned' THEN NULL
                  WHEN reward_source = 'operator' THEN reward
                  ELSE coalesce(:reward, reward) END,
    reward_source = CASE WHEN :state = 'orphaned' THEN NULL
                         WHEN reward_source = 'operator' THEN reward_source
                         ELSE coalesce(:reward_source, reward_source) END,
    worker = coalesce(nullif(worker, 0),
                      (SELECT worker FROM shares WHERE work = :work AND nonce = :nonce), 0)
WHERE settled IS NULL AND (:state = 'final' OR state NOT IN ('final', 'orphaned'));
