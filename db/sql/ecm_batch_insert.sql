INSERT INTO ecm_batches VALUES (:batch, :worker, :b1, :bits, :rounds, :began);
