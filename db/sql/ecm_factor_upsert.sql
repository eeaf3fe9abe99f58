INSERT INTO ecm_factors VALUES (:job, :number, :factor, :sigma)
ON CONFLICT DO UPDATE SET sigma = :sigma WHERE :sigma < sigma;
