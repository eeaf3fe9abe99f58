-- A row's place in the list is that of its first payout.
SELECT min(payouts.id), name AS account, blocks.chain, worthless,
       (SELECT address FROM addresses WHERE account = accounts.id AND chain = blocks.chain) AS address,
       amount_sum(amount) FILTER (WHERE payment IS NULL) AS due,
       amount_sum(amount) FILTER (WHERE payment IS NOT NULL) AS paid
FROM accounts
CROSS JOIN payouts ON payouts.account = accounts.id
CROSS JOIN blocks ON blocks.id = block
WHERE (:account IS NULL OR name = :account) AND (:chain IS NULL OR blocks.chain = :chain)
GROUP BY accounts.id, blocks.chain
HAVING min(payouts.id) > coalesce(:cursor, 0)
ORDER BY 1 LIMIT :limit;
