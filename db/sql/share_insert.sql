INSERT INTO shares (work, nonce, job, worker, account, difficulty, time)
VALUES (:work, :nonce, :job, :worker, :account, :difficulty, :time)
ON CONFLICT DO NOTHING;
