-- Those that have no payment, or a void one. With whether the amount is still reserved.
SELECT batch_lines.id, batch_lines.account, name, batch_lines.address, batch_lines.amount,
       payment IS NULL AND cancelled IS NULL
FROM batch_lines
CROSS JOIN batches ON batches.id = batch
CROSS JOIN accounts ON accounts.id = batch_lines.account
LEFT JOIN payments ON payments.id = payment
WHERE batch = :batch AND (payment IS NULL OR void IS NOT NULL) AND batch_lines.id > :after
ORDER BY batch_lines.id LIMIT 1;
