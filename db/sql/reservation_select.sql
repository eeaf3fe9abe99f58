SELECT line, address FROM reservations
WHERE account = :account AND chain = :chain AND amount = :amount AND :address IN ('', address)
ORDER BY line LIMIT 1;
