SELECT 1 FROM shares WHERE work = :work AND nonce = :nonce;
