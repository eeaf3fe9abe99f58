UPDATE payouts SET payment = :payment
WHERE account = :account AND payment IS NULL AND id <= :last
  AND (SELECT chain FROM blocks WHERE id = block) = :chain;
