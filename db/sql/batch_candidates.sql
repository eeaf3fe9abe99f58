-- The devnet has no addresses, so a trial run there pays the accounts by name.
SELECT account, name, coalesce(address, iif(worthless, name, NULL)) AS payee,
       amount_sub(balance, reserved)
FROM balances CROSS JOIN accounts ON accounts.id = account
WHERE chain = :chain AND NOT is_kept AND payee IS NOT NULL
ORDER BY account;
