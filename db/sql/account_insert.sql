INSERT INTO accounts VALUES (:account, :name) ON CONFLICT DO NOTHING;
