-- The same columns as rollups_of_all.sql.
SELECT subject, algo = :algo, shares, work, work_squared, hashes, last_report, elapsed, busy,
       waiting, server_away, paused, stale, too_hot, restarting, sensed, heat, joules, metered
FROM rollups WHERE span = :span AND start = :from AND subject = :subject;
