SELECT rolled_share, (SELECT coalesce(max(id), 0) FROM shares),
       rolled_sample, (SELECT coalesce(max(id), 0) FROM samples)
FROM pool;
