SELECT number, value, typed, done, whole FROM ecm_numbers WHERE job = :job ORDER BY number;
