-- With whether it has been mined, whether that has given a block, and where to begin searching it.
SELECT genesis, network, decimals,
       EXISTS (SELECT 1 FROM rounds WHERE chain = :chain)
           OR EXISTS (SELECT 1 FROM blocks WHERE chain = :chain),
       EXISTS (SELECT 1 FROM blocks WHERE chain = :chain AND state IN ('confirmed', 'final')),
       coalesce(nullif(searched, 0) + 1, (SELECT min(height) FROM jobs WHERE chain = :chain AND height > 0)),
       (SELECT created FROM jobs WHERE chain = :chain ORDER BY id LIMIT 1)
FROM (SELECT :chain AS chain) LEFT JOIN chains USING (chain);
