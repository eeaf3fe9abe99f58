SELECT value, power, prime FROM ecm_parts
WHERE job = :job AND number = :number ORDER BY rank DESC;
