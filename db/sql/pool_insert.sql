INSERT INTO pool (id, secret, identity) VALUES (1, :secret, :identity) ON CONFLICT DO NOTHING;
