INSERT INTO posted_jobs
VALUES (:job, :start, :count, :priority, :stop, :bound, :leased, :settled, :searched)
ON CONFLICT (job) DO UPDATE
SET bound = :bound, leased = :leased, settled = :settled, searched = :searched;
