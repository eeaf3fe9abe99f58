INSERT INTO blocks (upstream, worthless, height, work, nonce, hash, difficulty, job, worker, state,
                    time)
VALUES (:upstream, :worthless, :height, :work, :nonce, :hash, :difficulty, :job, :worker, :state,
        :time)
ON CONFLICT DO NOTHING;
