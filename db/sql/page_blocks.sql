SELECT blocks.id, CAST(blocks.id AS TEXT) AS block, upstream, chain, worthless, algo, height, state,
       hash, chain_hash, template, nonce, difficulty, round(effort, 4) AS effort, reward, reward_source,
       held, job_text(job) AS job, workers.name AS worker, time_text(time) AS time, reason
FROM blocks
CROSS JOIN works ON works.id = work
LEFT JOIN workers ON workers.id = worker
WHERE blocks.id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
  AND time >= :from AND time < :to
  AND (:worker IS NULL OR workers.name = :worker)
  AND (:host IS NULL OR host = :host)
  AND (:account IS NULL OR account = (SELECT id FROM accounts WHERE name = :account))
  AND (:algo IS NULL OR algo = :algo)
  AND (:state IS NULL OR state = :state)
ORDER BY blocks.id DESC LIMIT :limit;
