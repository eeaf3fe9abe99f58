-- A devnet may have been mined with other algorithms before.
SELECT account, shares.difficulty, shares.id
FROM shares CROSS JOIN jobs ON jobs.id = job
WHERE shares.id > :after AND shares.id <= :last AND chain = :chain
  AND (chain != 'devnet'
       OR (SELECT algo FROM works WHERE id = jobs.work)
          = (SELECT algo FROM works WHERE id = (SELECT work FROM blocks WHERE id = :block)))
ORDER BY shares.id DESC;
