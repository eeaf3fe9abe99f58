INSERT INTO tokens VALUES (:id, :account, :digest, :created, nullif(:revoked, 0))
ON CONFLICT DO UPDATE SET revoked = excluded.revoked;
