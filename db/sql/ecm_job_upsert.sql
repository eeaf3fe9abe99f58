INSERT INTO ecm_jobs
VALUES (:job, :b1, :curves, :first_sigma, :priority, :stop, :check_millionths, :salt, :state,
        :created, nullif(:ended, 0), 1)
ON CONFLICT (id) DO UPDATE SET state = :state, ended = excluded.ended;
