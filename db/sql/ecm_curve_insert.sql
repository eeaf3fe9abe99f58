INSERT INTO ecm_curves VALUES (:job, :number, :sigma, :worker, NULL, :digest, :whole, :factor, :x);
