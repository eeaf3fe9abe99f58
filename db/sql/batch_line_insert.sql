INSERT INTO batch_lines VALUES (NULL, :batch, :account, :address, :amount, NULL);
