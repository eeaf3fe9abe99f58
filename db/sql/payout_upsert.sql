INSERT INTO payouts (block, account, work, amount) VALUES (:block, :account, :work, :amount)
ON CONFLICT DO UPDATE SET amount = :amount;
