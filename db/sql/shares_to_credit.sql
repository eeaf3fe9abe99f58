SELECT account, shares.difficulty, shares.id
FROM shares CROSS JOIN jobs ON jobs.id = job
WHERE shares.id > :after AND shares.id <= :last AND chain = :chain
ORDER BY shares.id DESC;
