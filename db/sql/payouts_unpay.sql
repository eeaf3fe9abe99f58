UPDATE payouts SET payment = NULL
WHERE account = :account AND payment >= :payment AND (SELECT chain FROM blocks WHERE id = block) = :chain;
