SELECT number, value FROM ecm_numbers WHERE job = :job AND number >= :number AND done > 0
ORDER BY number LIMIT 1;
