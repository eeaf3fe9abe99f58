SELECT payouts.id, amount
FROM payouts CROSS JOIN blocks ON blocks.id = block
WHERE account = :account AND payment IS NULL AND chain = :chain
ORDER BY payouts.id DESC;
