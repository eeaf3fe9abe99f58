-- The few that are open have an index of their own.
SELECT id, CAST(id AS TEXT) AS alert, kind, subject, iif(ended IS NULL, 'open', 'ended') AS state,
       message, time_text(began) AS began, time_text(ended) AS ended
FROM (SELECT * FROM alerts WHERE ended IS NULL AND :state IS NOT 'ended'
      UNION ALL SELECT * FROM alerts NOT INDEXED WHERE ended NOT NULL AND :state IS NOT 'open') AS alerts
WHERE id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
  AND alerts.began >= :from AND alerts.began < :to
  AND (:worker IS NULL OR (subject = :worker AND kind LIKE 'worker%'))
ORDER BY id DESC LIMIT :limit;
