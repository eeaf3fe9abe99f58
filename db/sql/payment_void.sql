UPDATE payments SET void = :entry WHERE id = :payment;
