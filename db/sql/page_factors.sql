SELECT ecm_factors.number << 32 | sigma, typed AS number, factor, sigma
FROM ecm_factors CROSS JOIN ecm_numbers USING (job, number)
WHERE job = :job
  AND (ecm_factors.number, sigma) > (coalesce(:cursor, 0) >> 32, coalesce(:cursor, 0) & 4294967295)
ORDER BY ecm_factors.number, sigma LIMIT :limit;
