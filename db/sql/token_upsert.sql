INSERT INTO tokens VALUES (:id, :account, :role, :digest, :created, nullif(:revoked, 0))
ON CONFLICT DO UPDATE SET revoked = excluded.revoked;
