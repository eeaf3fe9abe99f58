SELECT secret, identity, (SELECT coalesce(max(id), 0) FROM jobs) FROM pool;
