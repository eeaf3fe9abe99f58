-- Each row is a disagreement between the roll-ups by the second and what they were made from.
WITH kept (since) AS (SELECT iif(kept_since, kept_since / 1000000 + 1, 0) FROM pool)
SELECT format('the roll-up of worker %d at %s disagrees with its shares and reports', subject,
              time_text(start * 1000000))
FROM (SELECT start, subject, algo, shares, work, hashes, elapsed, busy FROM rollups WHERE span = 1
      UNION ALL
      SELECT time / 1000000, worker, (SELECT algo FROM works WHERE id = work), -1, -difficulty, 0, 0, 0
      FROM shares WHERE id <= (SELECT rolled_share FROM pool)
      UNION ALL
      SELECT time / 1000000, worker, algo, 0, 0, -hashes, -elapsed, -busy
      FROM samples WHERE id <= (SELECT rolled_sample FROM pool))
WHERE start >= (SELECT since FROM kept)
GROUP BY start, subject, algo
HAVING total(shares) != 0 OR NOT cancels(work) OR NOT cancels(hashes) OR NOT cancels(elapsed)
    OR NOT cancels(busy);
