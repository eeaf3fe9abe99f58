-- A final block stays final, and nothing but that undoes an orphan.
UPDATE blocks
SET state = :state, height = :height, chain_hash = :chain_hash,
    reason = iif(:state IN ('confirmed', 'final') AND reward_source IN ('chain', 'operator'), NULL,
                 nullif(:reason, '')),
    genesis = coalesce(nullif(:genesis, ''), genesis), author = coalesce(:author, author),
    reward = iif(:state = 'orphaned', NULL, reward),
    reward_source = iif(:state = 'orphaned', NULL, reward_source),
    worker = coalesce(nullif(worker, 0),
                      (SELECT worker FROM shares WHERE work = :work AND nonce = :nonce), 0)
WHERE id = :block AND (:state = 'final' OR state NOT IN ('final', 'orphaned'));
