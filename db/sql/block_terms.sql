-- A statement's round stays as it was, even if an earlier block comes to light afterwards.
SELECT id, chain, scheme, pplns_window, fee_millionths, difficulty, coalesce(reward, 0),
       coalesce(awarded, (SELECT account FROM workers WHERE id = worker), 0),
       coalesce((SELECT last_share FROM blocks AS earlier
                 WHERE chain = block.chain AND state = 'final'
                   AND last_share < iif(block.settled, block.first_share, block.last_share)
                 ORDER BY last_share DESC LIMIT 1), 0),
       last_share, first_share, time, reward_source = 'operator',
       coalesce((SELECT pruned_share FROM chains WHERE chain = block.chain), 0)
FROM blocks AS block WHERE id = :block;
