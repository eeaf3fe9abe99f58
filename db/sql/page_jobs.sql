SELECT job, job_text(job) AS job, state, algo, template, difficulty, start,
       CAST(count AS TEXT) AS count, priority, stop, CAST(searched AS TEXT) AS searched,
       (SELECT count(*) FROM solutions WHERE solutions.job = jobs.id) AS solution_count,
       time_text(created) AS created, time_text(ended) AS ended
FROM posted_jobs
CROSS JOIN jobs ON jobs.id = job
CROSS JOIN works ON works.id = work
WHERE posted_jobs.job BETWEEN coalesce(:job, 0) AND coalesce(:job, :cursor - 1, 9e18)
  AND (:state IS NULL OR state = :state)
-- A factoring job counts curves for nonces, and factors for solutions.
UNION ALL
SELECT id, job_text(id), state, 'ecm', NULL, NULL, NULL,
       (SELECT CAST(count(*) * curves AS TEXT) FROM ecm_numbers WHERE job = id), priority, stop,
       (SELECT CAST(sum(done) AS TEXT) FROM ecm_numbers WHERE job = id),
       (SELECT count(*) FROM ecm_factors WHERE job = id), time_text(created), time_text(ended)
FROM ecm_jobs
WHERE id BETWEEN coalesce(:job, 0) AND coalesce(:job, :cursor - 1, 9e18)
  AND (:state IS NULL OR state = :state)
ORDER BY 1 DESC LIMIT :limit;
