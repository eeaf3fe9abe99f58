INSERT OR IGNORE INTO arrival_keys
SELECT :work, :nonce WHERE NOT EXISTS (SELECT 1 FROM shares WHERE work = :work AND nonce = :nonce);
