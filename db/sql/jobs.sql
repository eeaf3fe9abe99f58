-- Mining jobs and posted jobs, their templates, and the progress and solutions of posted jobs.

-- name: work_id
SELECT id FROM works WHERE algo = :algo AND template = :template;

-- name: work_insert
INSERT INTO works (algo, template) VALUES (:algo, :template);

-- name: job_upsert
INSERT INTO jobs
VALUES (:id, :work, nullif(:upstream, ''), :difficulty, :target, :state, :created,
        nullif(:ended, 0), :height, nullif(:chain, ''))
ON CONFLICT (id) DO UPDATE
SET difficulty = :difficulty, target = :target, state = :state, ended = excluded.ended,
    height = :height;

-- name: posted_job_upsert
INSERT INTO posted_jobs
VALUES (:job, :start, :count, :priority, :stop, :bound, :leased, :settled, :searched)
ON CONFLICT (job) DO UPDATE
SET bound = :bound, leased = :leased, settled = :settled, searched = :searched;

-- name: job_select
SELECT jobs.id, algo, template, upstream, difficulty, target, state, created, ended, height, start,
       count, priority, coalesce(stop, 'first'), bound, leased, settled, searched, chain
FROM jobs
JOIN works ON works.id = work
LEFT JOIN posted_jobs ON job = jobs.id
WHERE jobs.id = :job;

-- name: jobs_live
-- The jobs that are running, or that ended after :since. Without the index, the order would make
-- SQLite read every job.
SELECT id FROM jobs WHERE ended IS NULL
UNION ALL SELECT id FROM jobs INDEXED BY jobs_by_end WHERE ended > :since
ORDER BY id;

-- name: page_jobs
SELECT job, job_text(job) AS job, state, algo, template, difficulty, start,
       CAST(count AS TEXT) AS count, priority, stop, CAST(searched AS TEXT) AS searched,
       (SELECT count(*) FROM solutions WHERE solutions.job = jobs.id) AS solution_count,
       clock_text(created) AS created, clock_text(ended) AS ended, NULL AS next_digits,
       0 AS decline_count
FROM posted_jobs
CROSS JOIN jobs ON jobs.id = job
CROSS JOIN works ON works.id = work
WHERE posted_jobs.job BETWEEN coalesce(:job, 0) AND coalesce(:job, :cursor - 1, 9e18)
  AND (:state IS NULL OR state = :state)
-- A factoring job shows its curves as `count` and `searched`, and its factors as solutions.
UNION ALL
SELECT id, job_text(id), state, 'ecm', NULL, NULL, NULL,
       (SELECT CAST(coalesce(sum(past_done + iif(curves, wanted - done_before, 0)), 0) AS TEXT)
        FROM ecm_numbers WHERE job = id),
       priority, stop,
       (SELECT CAST(coalesce(sum(past_done + done), 0) AS TEXT) FROM ecm_numbers WHERE job = id),
       (SELECT count(*) FROM ecm_factors WHERE job = id), clock_text(created), clock_text(ended),
       (SELECT nullif(min(digits), 0) FROM ecm_numbers WHERE job = id AND curves AND ended IS NULL),
       (SELECT count(*) FROM ecm_declines WHERE job = id)
FROM ecm_jobs
WHERE id BETWEEN coalesce(:job, 0) AND coalesce(:job, :cursor - 1, 9e18)
  AND (:state IS NULL OR state = :state)
ORDER BY 1 DESC LIMIT :limit;

-- name: searched_upsert
INSERT INTO searched_ranges VALUES (:job, :first, :past)
ON CONFLICT DO UPDATE SET past = max(past, :past);

-- name: searched_select
SELECT first, past FROM searched_ranges WHERE job = :job;

-- name: searched_prune
-- Removes the ranges that lie wholly below the offset :settled.
DELETE FROM searched_ranges WHERE job = :job AND first < :settled AND past <= :settled;

-- name: solution_insert
INSERT INTO solutions VALUES (:job, :place, :nonce, :hash) ON CONFLICT DO NOTHING;

-- name: solutions_clear
DELETE FROM solutions WHERE job = :job;

-- name: page_solutions
SELECT place, nonce, hash FROM solutions
WHERE job = :job AND place > coalesce(:cursor, -1)
ORDER BY place LIMIT :limit;
