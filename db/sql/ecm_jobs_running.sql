SELECT id, created, b1, curves, first_sigma, priority, stop, check_millionths, salt,
       (SELECT count(*) FROM ecm_numbers WHERE job = id)
FROM ecm_jobs WHERE ended IS NULL ORDER BY id;
