-- Each row is a disagreement, in words.
SELECT format('share %d is not of its job''s work, or not in its worker''s account', shares.id)
FROM shares LEFT JOIN jobs ON jobs.id = job LEFT JOIN workers ON workers.id = worker
WHERE shares.account IS NOT workers.account
   OR shares.work IS NOT jobs.work AND NOT EXISTS (
      -- A mined job whose template is a header has many more of them.
      SELECT 1 FROM works AS own, works AS its
      WHERE own.id = shares.work AND its.id = jobs.work AND own.algo = its.algo
        AND upstream IS NOT NULL AND has_headers(own.algo))
UNION ALL
SELECT format('worker %s has %d shares, and a total of %d', coalesce(name, worker), sum(stored), sum(counted))
FROM (SELECT worker, count(*) AS stored, 0 AS counted FROM shares GROUP BY worker
      UNION ALL SELECT worker, 1, 0 FROM arrivals
      UNION ALL SELECT id, pruned_shares, 0 FROM workers
      UNION ALL SELECT worker, 0, count FROM claim_totals WHERE status = 'accepted')
LEFT JOIN workers ON id = worker
GROUP BY worker HAVING sum(stored) != sum(counted);
