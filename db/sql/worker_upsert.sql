INSERT INTO workers (id, name, host, account, token, control, first_seen, last_seen)
VALUES (:id, :name, substr(:name, 1, instr(:name || '/', '/') - 1), :account, :token, :control,
        :time, :time)
ON CONFLICT (id) DO UPDATE SET last_seen = :time, token = :token, control = :control;
