SELECT tokens.id, CAST(tokens.id AS TEXT) AS id, name AS account, role,
       time_text(created) AS created, time_text(revoked) AS revoked
FROM tokens CROSS JOIN accounts ON accounts.id = account
WHERE tokens.id BETWEEN coalesce(:id, :cursor + 1, 0) AND coalesce(:id, 9e18)
  AND (:account IS NULL OR name = :account)
ORDER BY tokens.id LIMIT :limit;
