-- Factoring: jobs, their numbers and curves, and the batches that workers hold.

-- name: ecm_job_upsert
INSERT INTO ecm_jobs
VALUES (:job, :b1, :curves, :first_sigma, :priority, :stop, :check_millionths, :salt, :state,
        :created, nullif(:ended, 0), 1, :b2, :search, :digits)
ON CONFLICT (id) DO UPDATE SET state = :state, ended = excluded.ended;

-- name: ecm_job_select
SELECT first_sigma, curves_kept, search, digits, ended IS NULL,
       (SELECT sum(past_checked + checked) FROM ecm_numbers WHERE job = id)
FROM ecm_jobs WHERE id = :job;

-- name: ecm_job_plan
-- The plan that stands for the job: of the least size that is being searched, or else the last.
SELECT b1, b2, wanted, iif(curves, digits, 0) FROM ecm_numbers WHERE job = :job
ORDER BY curves = 0, iif(curves, digits, -digits) LIMIT 1;

-- name: ecm_job_done_digits
-- The size to which every composite part has been searched. Once some numbers have ended, only the
-- others count. If all parts are prime, it is how far the search had come.
SELECT coalesce(min(done_digits) FILTER (WHERE prime IS NOT 1 AND curves > 0),
                min(done_digits) FILTER (WHERE prime IS NOT 1), max(done_digits))
FROM ecm_parts CROSS JOIN ecm_numbers USING (job, number) WHERE job = :job;

-- name: ecm_jobs_running
SELECT id, created, b1, curves, first_sigma, priority, stop, check_millionths, salt,
       (SELECT count(*) FROM ecm_numbers WHERE job = id), b2, search, digits
FROM ecm_jobs WHERE ended IS NULL ORDER BY id;

-- name: ecm_last_job
SELECT max(id) FROM ecm_jobs;

-- name: ecm_number_insert
INSERT INTO ecm_numbers (job, number, value, typed) VALUES (:job, :number, :value, :typed);

-- name: ecm_plan_update
UPDATE ecm_numbers
SET modulus = iif(:curves, :modulus, NULL), b1 = :b1, b2 = :b2, first_sigma = :first_sigma,
    curves = :curves, digits = :digits, wanted = :wanted, done_before = :before,
    past_done = past_done + done, past_checked = past_checked + checked,
    past_whole = past_whole + whole, done = 0, checked = 0, whole = 0
WHERE job = :job AND number = :number;

-- name: ecm_plans_select
SELECT b1, b2, first_sigma, curves, digits, wanted, done_before, modulus FROM ecm_numbers
WHERE job = :job ORDER BY number;

-- name: ecm_counts_update
UPDATE ecm_numbers SET done = :done, checked = :checked, whole = :whole
WHERE job = :job AND number = :number;

-- name: ecm_numbers_select
SELECT number, value, typed, past_done + done, past_whole + whole FROM ecm_numbers
WHERE job = :job ORDER BY number;

-- name: ecm_number_from
-- The first number, from :number on, that has any curve done.
SELECT number, modulus, b1 FROM ecm_numbers WHERE job = :job AND number >= :number AND done > 0
ORDER BY number LIMIT 1;

-- name: ecm_part_insert
INSERT INTO ecm_parts VALUES (:job, :number, :rank, :value, :power, :prime, :done_digits);

-- name: ecm_parts_delete
DELETE FROM ecm_parts WHERE job = :job AND number = :number;

-- name: ecm_part_set_prime
UPDATE ecm_parts SET prime = :prime WHERE job = :job AND number = :number AND value = :value;

-- name: ecm_part_is_prime
SELECT prime FROM ecm_parts WHERE job = :job AND number = :number AND value = :value;

-- name: ecm_parts_select
SELECT value, power, prime, done_digits FROM ecm_parts
WHERE job = :job AND number = :number ORDER BY rank DESC;

-- name: ecm_factor_upsert
INSERT INTO ecm_factors VALUES (:job, :number, :factor, :sigma, :stage)
ON CONFLICT DO UPDATE SET sigma = :sigma, stage = :stage WHERE :sigma < sigma;

-- name: page_factors
-- From its high bits down, the cursor holds the number's place, the sigma, and a bit for the stage.
SELECT ecm_factors.number << 33 | (sigma << 1) | (stage - 1), typed AS number, factor, sigma, stage
FROM ecm_factors CROSS JOIN ecm_numbers USING (job, number)
WHERE job = :job
  AND (ecm_factors.number, sigma, stage - 1) >
      (coalesce(:cursor, 0) >> 33, coalesce(:cursor, 0) >> 1 & 4294967295, coalesce(:cursor, 0) & 1)
ORDER BY ecm_factors.number, sigma, stage LIMIT :limit;

-- name: ecm_curve_insert
INSERT INTO ecm_curves
VALUES (:job, :number, :sigma, :worker, NULL, :digest, :whole, :factor, :x, :factor2);

-- name: ecm_curves_delete
DELETE FROM ecm_curves WHERE job = :job AND number = :number;

-- name: ecm_curve_check
UPDATE ecm_curves SET checker = :worker WHERE job = :job AND number = :number AND sigma = :sigma;

-- name: ecm_curves_void
-- Removes a worker's curves on one number, unless a second worker has confirmed them.
DELETE FROM ecm_curves
WHERE job = :job AND number = :number AND worker = :worker AND checker IS NULL;

-- name: ecm_earlier_plans_void
UPDATE ecm_numbers SET done_before = 0 WHERE job = :job AND number = :number;

-- name: ecm_curves_select
SELECT sigma, worker, digest, checker IS NOT NULL, whole, factor, x, factor2 FROM ecm_curves
WHERE job = :job AND number = :number AND sigma > :sigma ORDER BY sigma;

-- name: ecm_batch_insert
INSERT INTO ecm_batches VALUES (:batch, :worker, :b1, :bits, :rounds, :began, :b2);

-- name: ecm_batch_delete
DELETE FROM ecm_batches WHERE id = :batch;

-- name: ecm_batches_select
SELECT id, began, worker, bits, rounds, b1, b2 FROM ecm_batches ORDER BY id DESC;

-- name: ecm_lease_insert
INSERT INTO ecm_leases VALUES (:batch, :place, :job, :number, :sigma, :curves);

-- name: ecm_leases_delete
DELETE FROM ecm_leases WHERE batch = :batch;

-- name: ecm_leases_select
SELECT job, number, sigma, curves FROM ecm_leases WHERE batch = :batch ORDER BY place;

-- name: ecm_dispute_insert
INSERT INTO ecm_disputes
VALUES (:job, :number, :sigma, :author, :author_digest, :rival, :rival_digest);

-- name: ecm_disputes_delete
DELETE FROM ecm_disputes WHERE job = :job OR :worker IN (author, rival);

-- name: ecm_disputes_select
SELECT job, number, sigma, author, author_digest, rival, rival_digest FROM ecm_disputes
ORDER BY rowid;

-- name: ecm_decline_upsert
INSERT OR REPLACE INTO ecm_declines VALUES (:job, :worker, :reason);

-- name: ecm_decline_delete
DELETE FROM ecm_declines WHERE job = :job AND worker = :worker;

-- name: ecm_declines_select
SELECT name, reason FROM ecm_declines CROSS JOIN workers ON id = worker
WHERE job = :job ORDER BY name;

-- name: ecm_wrong_insert
INSERT OR IGNORE INTO ecm_wrong_workers VALUES (:job, :worker, :number, :sigma);

-- name: ecm_wrong_select
SELECT name, typed, sigma
FROM ecm_wrong_workers CROSS JOIN workers ON id = worker CROSS JOIN ecm_numbers USING (job, number)
WHERE job = :job ORDER BY name;
