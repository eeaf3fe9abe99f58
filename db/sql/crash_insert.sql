INSERT INTO crashes
SELECT jobs.id, (SELECT coalesce(max(id), 0) FROM shares), restored FROM jobs, pool
WHERE jobs.id = (SELECT max(id) FROM jobs WHERE chain = :chain) AND (running OR restored)
ON CONFLICT DO UPDATE SET restored = restored OR excluded.restored;
