INSERT INTO workers (name, host, account, device, first_seen, last_seen)
VALUES (:name, substr(:name, 1, instr(:name || '/', '/') - 1), coalesce(:account, 1),
        nullif(:device, ''), :time, :time)
ON CONFLICT (name) DO UPDATE SET last_seen = :time, device = coalesce(excluded.device, device);
