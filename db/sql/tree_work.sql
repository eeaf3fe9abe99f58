SELECT amount_sum(work) FROM payouts WHERE block = :block AND account != 0;
