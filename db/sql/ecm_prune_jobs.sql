UPDATE ecm_jobs SET curves_kept = 0 WHERE curves_kept AND ended < :before;
