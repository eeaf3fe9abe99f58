SELECT balance, reserved, amount_sub(balance, reserved) FROM balances
WHERE account = :account AND chain = :chain;
