SELECT generation, doubt, latest_seen, restored FROM pool;
