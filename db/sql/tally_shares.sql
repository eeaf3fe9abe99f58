SELECT (time - :from) / :step, count(*), total(difficulty), total(1.0 * difficulty * difficulty)
FROM shares CROSS JOIN works ON works.id = work
WHERE worker = :worker AND time >= :from AND time < :to AND algo = :algo
GROUP BY 1;
