SELECT job, number, value, done, checked, whole, curves_kept, first_sigma, curves
FROM ecm_numbers CROSS JOIN ecm_jobs ON id = job;
