SELECT earnings.id, name AS account, chain, worthless, address,
       (SELECT amount_sum(term)
        FROM (SELECT earnings.amount AS term
              UNION ALL SELECT '-' || amount FROM payments
              WHERE account = earnings.account AND chain = earnings.chain)) AS due,
       (SELECT amount_sum(amount) FROM payments
        WHERE account = earnings.account AND chain = earnings.chain) AS paid
FROM earnings
CROSS JOIN accounts ON accounts.id = earnings.account
LEFT JOIN addresses USING (account, chain)
WHERE earnings.id > coalesce(:cursor, 0)
  AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR chain = :chain)
ORDER BY earnings.id LIMIT :limit;
