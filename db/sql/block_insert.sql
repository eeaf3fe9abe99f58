-- block_update.sql adds what the chain says. A block that a search has found first gets its finder
-- when the claim comes again.
INSERT INTO blocks (upstream, worthless, height, work, nonce, hash, difficulty, job, worker, state,
                    time, chain, scheme, pplns_window, fee_millionths, last_share, held, partial)
VALUES (:upstream, :worthless, 0, :work, :nonce, :hash, :difficulty, :job, :worker, 'submitted',
        :time, :chain, :scheme, :pplns_window, :fee_millionths,
        coalesce((SELECT id FROM shares WHERE work = :work AND nonce = :nonce), :last_share,
                 (SELECT max(id) FROM shares), 0),
        :held, :held AND (SELECT doubt IS NOT NULL FROM pool))
ON CONFLICT DO UPDATE SET worker = :worker WHERE worker = 0;
