INSERT INTO runs
VALUES (:worker, :run, :algo, :hashes, :elapsed, :busy, :waiting, :server_away, :paused, :stale,
        :too_hot, :restarting, :time)
ON CONFLICT DO UPDATE
SET hashes = max(hashes, :hashes), elapsed = :elapsed, busy = max(busy, :busy),
    waiting = max(waiting, :waiting), server_away = max(server_away, :server_away),
    paused = max(paused, :paused), stale = max(stale, :stale), too_hot = max(too_hot, :too_hot),
    restarting = max(restarting, :restarting), time = :time;
