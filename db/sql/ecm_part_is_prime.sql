SELECT prime FROM ecm_parts WHERE job = :job AND number = :number AND value = :value;
