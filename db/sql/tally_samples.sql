SELECT (time - :from) / :step, total(hashes) FILTER (WHERE algo = :algo),
       total(elapsed), total(busy), total(waiting), total(server_away), total(paused), 0, 0, 0,
       max(time)
FROM samples
WHERE worker = :worker AND time >= :from AND time < :to
GROUP BY 1;
