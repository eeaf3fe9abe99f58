-- An arrival has the id that it will be given. The last column is the last id.
WITH moved (last) AS (SELECT coalesce(max(id), 0) FROM shares)
SELECT share, algo, template, nonce, difficulty, last + (SELECT count(*) FROM arrivals)
FROM (SELECT id AS share, work, nonce, difficulty FROM shares
      UNION ALL SELECT last + arrivals.rowid, work, nonce, difficulty FROM arrivals, moved)
CROSS JOIN moved
LEFT JOIN works ON works.id = work;
