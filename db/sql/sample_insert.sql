-- A report that is not later than the last of its run is a retry, and adds nothing.
INSERT INTO samples
SELECT NULL, :worker, :time, :algo,
       max(0, :hashes - coalesce(hashes, 0)),
       :elapsed - coalesce(elapsed, 0),
       max(0, :busy - coalesce(busy, 0)),
       max(0, :waiting - coalesce(waiting, 0)),
       max(0, :server_away - coalesce(server_away, 0)),
       max(0, :paused - coalesce(paused, 0)),
       :celsius, :watts,
       max(0, :stale - coalesce(stale, 0)),
       max(0, :too_hot - coalesce(too_hot, 0)),
       max(0, :restarting - coalesce(restarting, 0))
FROM (SELECT 1) LEFT JOIN runs ON worker = :worker AND run = :run AND algo = :algo
WHERE :elapsed > coalesce(elapsed, 0);
