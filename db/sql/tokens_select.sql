SELECT id, account, digest, created, revoked, role FROM tokens ORDER BY id;
