SELECT amount FROM payouts WHERE block = :block AND account = :account;
