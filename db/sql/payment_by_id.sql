SELECT account, chain, amount, time, void FROM payments WHERE id = :payment;
