SELECT first, past FROM searched_ranges WHERE job = :job;
