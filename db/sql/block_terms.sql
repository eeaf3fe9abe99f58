SELECT id, chain, scheme, pplns_window, fee_millionths, difficulty, coalesce(reward, 0),
       coalesce((SELECT account FROM workers WHERE id = worker), 0),
       coalesce((SELECT last_share FROM blocks AS earlier
                 WHERE chain = block.chain AND last_share < block.last_share AND state = 'final'
                 ORDER BY last_share DESC LIMIT 1), 0),
       last_share, first_share
FROM blocks AS block WHERE id = :block;
