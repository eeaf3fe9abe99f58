SELECT payments.id, name AS account, payments.chain, address, payments.amount, reference,
       time_text(payments.time) AS time, CAST(payments.id AS TEXT) AS payment,
       CASE WHEN void THEN 'void' WHEN name IS NULL THEN 'cost' ELSE 'paid' END AS state,
       (SELECT CAST(batch AS TEXT) FROM batch_lines WHERE payment = payments.id) AS batch, reason
FROM payments
LEFT JOIN accounts ON accounts.id = payments.account
LEFT JOIN entries ON entries.id = void
WHERE payments.id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
  AND payments.time >= :from AND payments.time < :to
  AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR payments.chain = :chain)
  AND (:state IS NULL OR state = :state)
ORDER BY payments.id DESC LIMIT :limit;
