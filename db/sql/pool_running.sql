UPDATE pool SET running = :running, restored = 0;
