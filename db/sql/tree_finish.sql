UPDATE blocks SET root = :root, leaves = :leaves WHERE id = :block;
