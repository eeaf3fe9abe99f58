SELECT (SELECT max(total(effort), 0) FROM rounds WHERE chain = :chain), count(effort) / total(effort)
FROM (SELECT effort FROM blocks WHERE chain = :chain ORDER BY last_share DESC LIMIT 100)
HAVING :chain != '';
