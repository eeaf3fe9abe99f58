UPDATE blocks SET settled = :time WHERE id = :block;
