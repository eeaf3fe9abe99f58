-- The upstream's last job, unless a block of it is stored.
SELECT id FROM jobs
WHERE id = (SELECT max(id) FROM jobs WHERE upstream = :upstream) AND chain = :chain
  AND NOT EXISTS (SELECT 1 FROM blocks WHERE work = jobs.work);
