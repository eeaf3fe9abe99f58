UPDATE pool SET doubt = coalesce(doubt, nullif(:doubt, '')), latest_seen = max(latest_seen, :seen);
