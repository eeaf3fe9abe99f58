SELECT b1, curves, first_sigma, curves_kept, (SELECT sum(checked) FROM ecm_numbers WHERE job = id)
FROM ecm_jobs WHERE id = :job;
