INSERT INTO ecm_numbers (job, number, value, typed) VALUES (:job, :number, :value, :typed);
