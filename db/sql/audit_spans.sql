-- Each row is a disagreement between the roll-ups of :span and the workers' ones of :source.
SELECT format('the roll-up of %d s at %s disagrees with its parts', abs(:span), time_text(start * 1000000))
FROM (SELECT start, subject, algo, shares, work, hashes, elapsed, busy FROM rollups WHERE span = :span
      UNION ALL
      SELECT start / :span * :span,
             CASE WHEN :span > 0 THEN subject WHEN whole THEN 0
                  ELSE (SELECT account FROM workers WHERE id = subject) END,
             algo, -shares, -work, -hashes, -elapsed, -busy
      FROM rollups, (SELECT 0 AS whole UNION ALL SELECT 1 WHERE :span < 0) WHERE span = :source)
WHERE start >= (SELECT since FROM spans WHERE span = :source)
GROUP BY start, subject, algo
HAVING total(shares) != 0 OR NOT cancels(work) OR NOT cancels(hashes) OR NOT cancels(elapsed)
    OR NOT cancels(busy);
