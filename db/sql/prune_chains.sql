UPDATE chains SET kept_work = kept_work - work, pruned_share = max(pruned_share, last)
FROM (SELECT chain AS its_chain, total(shares.difficulty) AS work, max(shares.id) AS last
      FROM shares NOT INDEXED CROSS JOIN jobs ON jobs.id = job
      WHERE shares.id <= :last AND time < :before GROUP BY chain)
WHERE chain = its_chain;
