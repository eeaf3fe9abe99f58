UPDATE ecm_parts SET prime = :prime WHERE job = :job AND number = :number AND value = :value;
