INSERT INTO entries
VALUES (NULL, :chain, :account, :kind, amount_sub(:credit, :debit), :time, :recorded,
        nullif(:block, 0), nullif(:payment, 0), :reason)
RETURNING id;
