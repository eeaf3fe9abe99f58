INSERT INTO payments (account, chain, address, amount, reference, time)
VALUES (:account, :chain,
        coalesce(nullif(:address, ''),
                 (SELECT address FROM addresses WHERE account = :account AND chain = :chain)),
        :amount, :reference, :time)
RETURNING id;
