SELECT state = 'orphaned', scheme IS NULL,
       EXISTS (SELECT 1 FROM payouts WHERE block = :block AND payment IS NOT NULL)
FROM blocks WHERE id = :block;
