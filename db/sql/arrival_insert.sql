INSERT INTO arrivals VALUES (:work, :nonce, :job, :worker, :account, :difficulty, :time);
