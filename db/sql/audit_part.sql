SELECT count(*) FROM payouts
WHERE block = :block AND (:account IS NULL OR account = :account AND work IS :work AND amount = :amount);
