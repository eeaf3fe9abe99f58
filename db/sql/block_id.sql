SELECT id FROM blocks WHERE work = :work AND nonce = :nonce;
