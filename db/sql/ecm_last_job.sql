SELECT max(id) FROM ecm_jobs;
