INSERT INTO crashes
SELECT id, (SELECT coalesce(max(id), 0) FROM shares) FROM jobs
WHERE id = (SELECT max(id) FROM jobs WHERE chain = :chain) AND (SELECT running FROM pool)
ON CONFLICT DO NOTHING;
