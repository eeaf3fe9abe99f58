SELECT payments.id, name AS account, chain, address, amount, reference, time_text(time) AS time
FROM payments CROSS JOIN accounts ON accounts.id = account
WHERE payments.id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
  AND time >= :from AND time < :to
  AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR chain = :chain)
ORDER BY payments.id DESC LIMIT :limit;
