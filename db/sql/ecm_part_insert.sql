INSERT INTO ecm_parts VALUES (:job, :number, :rank, :value, :power, :prime);
