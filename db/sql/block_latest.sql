SELECT height, hash, difficulty
FROM blocks CROSS JOIN works ON works.id = work
WHERE upstream = :upstream AND algo = :algo
ORDER BY blocks.id DESC LIMIT 1;
