SELECT secret, identity, (SELECT coalesce(max(id), 0) FROM jobs), kept_since, keeps_all, aged_to
FROM pool;
