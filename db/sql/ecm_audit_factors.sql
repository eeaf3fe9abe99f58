SELECT factor FROM ecm_factors WHERE job = :job AND number = :number;
