UPDATE blocks SET alerted = alerted + 1 WHERE id = :block;
