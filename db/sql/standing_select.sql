SELECT generation, doubt, latest_seen, restored, confirmed FROM pool;
