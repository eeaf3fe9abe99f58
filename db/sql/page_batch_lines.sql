SELECT batch_lines.id, name AS account, address, amount, CAST(payment AS TEXT) AS payment
FROM batch_lines CROSS JOIN accounts ON accounts.id = account
WHERE batch = :id ORDER BY batch_lines.id;
