-- The IN list lets SQLite walk each kind's newest and stop early, however many blocks there are.
-- No alert's id is below the time at which it began.
SELECT id, CAST(id AS TEXT) AS alert, kind, subject, iif(ended IS NULL, 'open', 'ended') AS state,
       message, time_text(began) AS began, time_text(ended) AS ended
FROM alerts INDEXED BY alerts_by_kind
WHERE kind IN (SELECT value FROM json_each(:kinds)
               WHERE (:worker IS NULL OR value LIKE 'worker%')
                 AND (:state IS NOT 'open' OR value NOT IN ('block_found', 'block_orphaned')))
  AND id BETWEEN coalesce(:id, :from) AND coalesce(:id, :cursor - 1, 9e18)
  AND alerts.began >= :from AND alerts.began < :to
  AND (:worker IS NULL OR subject = :worker)
  AND (:state IS NULL OR (:state = 'open') = (alerts.ended IS NULL))
ORDER BY id DESC LIMIT :limit;
