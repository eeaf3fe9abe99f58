-- The account's payments from :payment on, or else its last one. With each is what the balance
-- would be if those after it had not been made.
SELECT id, amount_add((SELECT balance FROM balances WHERE account = :account AND chain = :chain),
                      (SELECT amount_sum(amount) FROM payments AS later
                       WHERE account = :account AND chain = :chain AND void IS NULL AND id > payment.id))
FROM payments AS payment
WHERE account = :account AND chain = :chain AND void IS NULL
  AND id >= min(coalesce(:payment, 9e18),
                (SELECT max(id) FROM payments WHERE account = :account AND chain = :chain AND void IS NULL))
ORDER BY id;
