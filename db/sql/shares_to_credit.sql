-- A devnet may have been mined with other algorithms before. Most pools have had only one, which is
-- seen once, from the ends of an index.
SELECT account, shares.difficulty, shares.id
FROM shares CROSS JOIN jobs ON jobs.id = job
WHERE shares.id > :after AND shares.id <= :last AND chain = :chain
  AND (chain != 'devnet'
       OR (SELECT min(algo) FROM works) = (SELECT max(algo) FROM works)
       OR (SELECT algo FROM works WHERE id = jobs.work)
          = (SELECT algo FROM works WHERE id = (SELECT work FROM blocks WHERE id = :block)))
ORDER BY shares.id DESC;
