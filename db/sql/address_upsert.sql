INSERT INTO addresses VALUES (:account, :chain, :address) ON CONFLICT DO UPDATE SET address = :address;
