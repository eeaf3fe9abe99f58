-- The sequence leaps to the time, and so past every stamp that a lost copy has given.
UPDATE pool SET doubt = NULL, sequence = max(sequence + 1, :now), confirmed = max(sequence + 1, :now);
