UPDATE batch_lines SET payment = :payment WHERE id = :line;
