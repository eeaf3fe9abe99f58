UPDATE blocks
SET held = 0, awarded = :account, scheme = iif(:account IS NULL, scheme, 'solo'),
    partial = partial AND :account IS NULL
WHERE id = :block;
