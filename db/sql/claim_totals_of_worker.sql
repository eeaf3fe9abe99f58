SELECT status, count FROM claim_totals WHERE worker = :worker;
