INSERT INTO ecm_leases VALUES (:batch, :place, :job, :number, :sigma, :curves);
