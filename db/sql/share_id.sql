SELECT id FROM shares WHERE work = :work AND nonce = :nonce;
