SELECT name, typed, sigma
FROM ecm_wrong_workers CROSS JOIN workers ON id = worker CROSS JOIN ecm_numbers USING (job, number)
WHERE job = :job ORDER BY name;
