-- The first share, up to :last, that the chain's next block could pay for: one of the open round,
-- or with :window set, one that has less than that many difficulties of work after it.
SELECT id
FROM (SELECT shares.id, total(shares.difficulty) OVER (ORDER BY shares.id) AS work_so_far
      FROM shares NOT INDEXED CROSS JOIN jobs ON jobs.id = job
      WHERE shares.id <= :last AND chain = :chain)
WHERE iif(:window IS NULL,
          id > coalesce((SELECT last_share FROM blocks WHERE chain = :chain AND state = 'final'
                         ORDER BY last_share DESC LIMIT 1), 0),
          (SELECT kept_work FROM chains WHERE chain = :chain) - work_so_far
              < :window * (SELECT CAST(difficulty AS REAL) FROM jobs WHERE chain = :chain
                           ORDER BY id DESC LIMIT 1))
ORDER BY id LIMIT 1;
