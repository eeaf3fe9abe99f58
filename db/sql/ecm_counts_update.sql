UPDATE ecm_numbers SET done = :done, checked = :checked, whole = :whole
WHERE job = :job AND number = :number;
