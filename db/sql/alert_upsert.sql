INSERT INTO alerts VALUES (:id, :kind, :subject, :message, :began, nullif(:ended, 0))
ON CONFLICT DO UPDATE SET ended = excluded.ended;
