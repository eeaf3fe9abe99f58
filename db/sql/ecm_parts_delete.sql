DELETE FROM ecm_parts WHERE job = :job AND number = :number;
