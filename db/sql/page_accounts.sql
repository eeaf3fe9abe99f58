SELECT id, name AS account, :chain AS chain, address
FROM accounts LEFT JOIN addresses ON account = id AND chain = :chain
WHERE id BETWEEN coalesce(:id, :cursor + 1, 0) AND coalesce(:id, 9e18)
ORDER BY id LIMIT :limit;
