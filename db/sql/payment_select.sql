SELECT id, amount, EXISTS (SELECT 1 FROM batch_lines WHERE payment = payments.id) FROM payments
WHERE account = :account AND chain = :chain AND reference = :reference AND void IS NULL;
