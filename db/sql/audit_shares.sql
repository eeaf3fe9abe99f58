SELECT shares.id, algo, template, nonce, difficulty, (SELECT max(id) FROM shares)
FROM shares LEFT JOIN works ON works.id = work ORDER BY shares.id;
