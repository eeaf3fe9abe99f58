SELECT id, account, digest, created, revoked FROM tokens ORDER BY id;
