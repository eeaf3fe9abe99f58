SELECT balances.id, name AS account, chain, worthless, address,
       iif(is_kept, '0', amount_sub(balance, reserved)) AS due, paid, reserved,
       iif(is_kept, balance, '0') AS kept
FROM balances CROSS JOIN accounts ON accounts.id = account
WHERE balances.id > coalesce(:cursor, 0)
  AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR chain = :chain)
ORDER BY balances.id LIMIT :limit;
