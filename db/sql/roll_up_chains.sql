INSERT INTO chains (chain, kept_work)
SELECT chain, total(shares.difficulty)
FROM shares CROSS JOIN jobs ON jobs.id = job
WHERE shares.id > :after AND shares.id <= :last AND chain IS NOT NULL
GROUP BY chain
ON CONFLICT DO UPDATE SET kept_work = kept_work + excluded.kept_work;
