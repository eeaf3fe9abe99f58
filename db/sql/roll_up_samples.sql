INSERT INTO rollups (span, start, subject, algo, last_report, hashes, elapsed, busy, waiting,
                     server_away, paused, stale, too_hot, restarting, sensed, heat, joules, metered)
WITH fresh AS MATERIALIZED (
    SELECT time / 1000000 AS second, (SELECT account FROM workers WHERE id = worker) AS account, *
    FROM samples WHERE id > :after AND id <= :last)
SELECT span, start, subject, algo, max(time), total(hashes), total(elapsed), total(busy),
       total(waiting), total(server_away), total(paused), total(stale), total(too_hot),
       total(restarting), total(elapsed * (celsius NOT NULL)), total(elapsed * celsius),
       total(elapsed * watts), total(hashes * (watts > 0))
FROM (
    SELECT span, second / span * span AS start, worker AS subject, fresh.* FROM fresh, spans
    UNION ALL SELECT -span, second / span * span, account, fresh.* FROM fresh, spans
    UNION ALL SELECT -span, second / span * span, 0, fresh.* FROM fresh, spans)
GROUP BY 1, 2, 3, 4
ON CONFLICT DO UPDATE
SET last_report = max(last_report, excluded.last_report), hashes = hashes + excluded.hashes,
    elapsed = elapsed + excluded.elapsed, busy = busy + excluded.busy,
    waiting = waiting + excluded.waiting, server_away = server_away + excluded.server_away,
    paused = paused + excluded.paused, stale = stale + excluded.stale,
    too_hot = too_hot + excluded.too_hot, restarting = restarting + excluded.restarting,
    sensed = sensed + excluded.sensed, heat = heat + excluded.heat,
    joules = joules + excluded.joules, metered = metered + excluded.metered;
