-- The stored job that came nearest to a block that was not stored, and the last share by then.
SELECT id, difficulty, created,
       coalesce((SELECT shares.id FROM shares CROSS JOIN jobs AS its ON its.id = job
                 WHERE its.chain = :chain AND (its.work = :work OR its.height BETWEEN 1 AND :height)
                 ORDER BY shares.id DESC LIMIT 1), 0)
FROM jobs WHERE chain = :chain
ORDER BY work = :work DESC, height BETWEEN 1 AND :height DESC, id DESC LIMIT 1;
