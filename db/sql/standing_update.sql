UPDATE pool SET generation = :generation, doubt = NULL, restored = 0, sequence = sequence + 1;
