INSERT INTO notices VALUES (:id, :alert, :of_end);
