INSERT INTO shares (work, nonce, job, worker, account, difficulty, time)
VALUES (:work, :nonce, :job, :worker, (SELECT account FROM workers WHERE id = :worker),
        :difficulty, :time)
ON CONFLICT DO NOTHING;
