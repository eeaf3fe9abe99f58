DELETE FROM ecm_curves WHERE (job, number, sigma) IN (
    SELECT job, number, sigma FROM ecm_jobs CROSS JOIN ecm_curves ON job = id
    WHERE NOT curves_kept LIMIT :rows);
