SELECT place, nonce, hash FROM solutions
WHERE job = :job AND place > coalesce(:cursor, -1)
ORDER BY place LIMIT :limit;
