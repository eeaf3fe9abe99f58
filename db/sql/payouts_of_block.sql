SELECT account, work FROM payouts WHERE block = :block AND account != 0;
