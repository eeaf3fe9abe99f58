SELECT EXISTS (SELECT 1 FROM arrival_keys WHERE work = :work AND nonce = :nonce)
    OR EXISTS (SELECT 1 FROM shares WHERE work = :work AND nonce = :nonce);
