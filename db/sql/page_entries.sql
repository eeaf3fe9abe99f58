SELECT entries.id, CAST(entries.id AS TEXT) AS entry, time_text(time) AS time, name AS account, chain,
       kind, amount, CAST(block AS TEXT) AS block, CAST(payment AS TEXT) AS payment, reason,
       time_text(recorded) AS recorded
FROM entries NOT INDEXED LEFT JOIN accounts ON accounts.id = account
WHERE entries.id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
  AND time >= :from AND time < :to AND (:block IS NULL OR block = :block)
  AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR chain = :chain)
ORDER BY entries.id DESC LIMIT :limit;
