-- A verdict stands once it is final or orphaned, and so does the operator's word on a reward.
INSERT INTO blocks (upstream, worthless, height, work, nonce, hash, difficulty, job, worker, state,
                    time, chain, chain_hash, reward, reward_source, scheme, pplns_window,
                    fee_millionths, last_share)
VALUES (:upstream, :worthless, :height, :work, :nonce, :hash, :difficulty, :job, :worker, :state,
        :time, :chain, :chain_hash, :reward, :reward_source, :scheme, :pplns_window,
        :fee_millionths,
        coalesce((SELECT id FROM shares WHERE work = :work AND nonce = :nonce),
                 (SELECT max(id) FROM shares), 0))
ON CONFLICT DO UPDATE
SET state = :state, height = :height, chain_hash = :chain_hash,
    reward = iif(reward_source = 'operator' AND :state != 'orphaned', reward, :reward),
    reward_source = iif(reward_source = 'operator' AND :state != 'orphaned', reward_source,
                        :reward_source),
    worker = coalesce(nullif(worker, 0),
                      (SELECT worker FROM shares WHERE work = :work AND nonce = :nonce), 0)
WHERE settled IS NULL AND (state = :state OR state NOT IN ('final', 'orphaned'));
