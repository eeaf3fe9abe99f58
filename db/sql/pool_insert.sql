INSERT INTO pool VALUES (1, :secret, :identity) ON CONFLICT DO NOTHING;
