INSERT INTO rounds
SELECT chain, total(shares.difficulty / CAST(jobs.difficulty AS REAL))
FROM shares CROSS JOIN jobs ON jobs.id = job
WHERE shares.id > :after AND shares.id <= :last AND chain IS NOT NULL
GROUP BY chain
ON CONFLICT DO UPDATE SET effort = effort + excluded.effort;
