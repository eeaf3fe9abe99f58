DELETE FROM samples
WHERE id IN (SELECT id FROM samples ORDER BY id LIMIT :rows) AND time < :before
  AND id < (SELECT rolled_sample FROM pool);
