-- A job's shares come no later than the longest grace after its end.
DELETE FROM jobs WHERE id IN (
    SELECT id FROM jobs
    WHERE ended < min(:before, coalesce((SELECT time FROM shares ORDER BY id LIMIT 1), :before)) - 600000000
      AND upstream IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM shares WHERE work = jobs.work AND job = jobs.id)
      AND NOT EXISTS (SELECT 1 FROM blocks WHERE job = jobs.id)
    LIMIT :rows)
RETURNING work;
