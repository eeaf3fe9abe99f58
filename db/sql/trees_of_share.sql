-- The statements whose shares lie on both sides of this one. No row if it is not stored, and one
-- NULL if there are none.
SELECT blocks.id
FROM shares CROSS JOIN jobs ON jobs.id = shares.job
LEFT JOIN blocks ON blocks.chain = jobs.chain AND last_share >= :share AND first_share <= :share
                AND settled IS NOT NULL AND (:block IS NULL OR blocks.id = :block)
                AND blocks.id < coalesce(:cursor, 9e18)
WHERE shares.id = :share
ORDER BY blocks.id DESC;
