SELECT blocks.id, upstream, worthless, algo, height, state, hash, template, nonce, difficulty,
       job_text(job) AS job, workers.name AS worker, time_text(time) AS time
FROM blocks
CROSS JOIN works ON works.id = work
CROSS JOIN workers ON workers.id = worker
WHERE blocks.id < coalesce(:cursor, 9e18)
  AND time >= :from AND time < :to
  AND (:worker IS NULL OR workers.name = :worker)
  AND (:host IS NULL OR host = :host)
  AND (:account IS NULL OR account = (SELECT id FROM accounts WHERE name = :account))
  AND (:algo IS NULL OR algo = :algo)
ORDER BY blocks.id DESC LIMIT :limit;
