-- With whether it has been mined, whether that has given a block, and where to begin searching it.
SELECT genesis, network, decimals,
       EXISTS (SELECT 1 FROM rounds WHERE chain = :chain)
           OR EXISTS (SELECT 1 FROM blocks WHERE chain = :chain),
       EXISTS (SELECT 1 FROM blocks WHERE chain = :chain AND state IN ('confirmed', 'final')),
       coalesce(nullif(searched, 0) + 1, (SELECT min(height) FROM jobs WHERE chain = :chain AND height > 0)),
       coalesce((SELECT created FROM jobs WHERE chain = :chain ORDER BY id LIMIT 1),
                -- Books that have gone back in time may be from before the chain was first mined.
                (SELECT coalesce((SELECT created FROM jobs ORDER BY id DESC LIMIT 1),
                                 (SELECT min(time) FROM starts))
                 FROM pool WHERE doubt IS NOT NULL))
FROM (SELECT :chain AS chain) LEFT JOIN chains USING (chain);
