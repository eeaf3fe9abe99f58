INSERT INTO chains (chain, genesis, network, decimals)
VALUES (:chain, :genesis, nullif(:network, ''), nullif(:decimals, 0))
ON CONFLICT DO UPDATE
SET genesis = :genesis, network = excluded.network, decimals = excluded.decimals,
    searched = iif(genesis != :genesis, 0, searched);
