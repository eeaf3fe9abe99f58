SELECT count(*), total(difficulty), total(1.0 * difficulty * difficulty) FROM shares
WHERE worker = :worker AND time >= :from AND time < :to AND id <= (SELECT rolled_share FROM pool)
  AND :algo = (SELECT algo FROM works WHERE id = work);
