SELECT id, amount FROM payments WHERE account = :account AND chain = :chain AND reference = :reference;
