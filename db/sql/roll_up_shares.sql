INSERT INTO rollups (span, start, subject, algo, shares, work, work_squared)
WITH fresh AS MATERIALIZED (
    SELECT time / 1000000 AS second, worker, account, (SELECT algo FROM works WHERE id = work) AS algo,
           count(*) AS count, total(difficulty) AS sum, total(1.0 * difficulty * difficulty) AS squares
    FROM shares WHERE id > :after AND id <= :last
    GROUP BY 1, worker, work)
SELECT span, start, subject, algo, sum(count), total(sum), total(squares)
FROM (
    SELECT span, second / span * span AS start, worker AS subject, fresh.* FROM fresh, spans
    UNION ALL SELECT -span, second / span * span, account, fresh.* FROM fresh, spans
    UNION ALL SELECT -span, second / span * span, 0, fresh.* FROM fresh, spans)
GROUP BY 1, 2, 3, 4
ON CONFLICT DO UPDATE
SET shares = shares + excluded.shares, work = work + excluded.work,
    work_squared = work_squared + excluded.work_squared;
