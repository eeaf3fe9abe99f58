INSERT OR IGNORE INTO ecm_wrong_workers VALUES (:job, :worker, :number, :sigma);
