-- The last column is the difficulty to meet. That of a block that was found by a search of
-- its chain is not known.
SELECT 'block ' || blocks.id, algo, template, nonce, hash,
       iif(blocks.work = jobs.work, blocks.difficulty, '1')
FROM blocks LEFT JOIN works ON works.id = blocks.work LEFT JOIN jobs ON jobs.id = job
UNION ALL
SELECT 'a solution of job ' || job_text(job), algo, template, nonce, hash, difficulty
FROM solutions LEFT JOIN jobs ON jobs.id = job LEFT JOIN works ON works.id = work;
