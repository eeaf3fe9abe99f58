-- A solo statement pays for no share but the block's own.
SELECT shares.time, shares.difficulty, algo, template, shares.nonce, accounts.name, workers.name
FROM shares CROSS JOIN blocks ON blocks.id = :block
LEFT JOIN works ON works.id = shares.work
LEFT JOIN accounts ON accounts.id = shares.account
LEFT JOIN workers ON workers.id = shares.worker
WHERE shares.id = :share
  AND (scheme != 'solo' OR shares.work = blocks.work AND shares.nonce = blocks.nonce);
