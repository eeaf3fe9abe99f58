UPDATE ecm_curves SET checker = :worker WHERE job = :job AND number = :number AND sigma = :sigma;
