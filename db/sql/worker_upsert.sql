INSERT INTO workers (name, host, account, token, control, first_seen, last_seen)
VALUES (:name, substr(:name, 1, instr(:name || '/', '/') - 1), :account, :token, :control, :time,
        :time)
ON CONFLICT (name) DO UPDATE SET last_seen = :time, token = :token, control = :control;
