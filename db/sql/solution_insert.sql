INSERT INTO solutions VALUES (:job, :place, :nonce, :hash) ON CONFLICT DO NOTHING;
