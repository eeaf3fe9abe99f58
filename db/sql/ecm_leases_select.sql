SELECT job, number, sigma, curves FROM ecm_leases WHERE batch = :batch ORDER BY place;
