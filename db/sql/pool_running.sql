UPDATE pool SET running = :running;
