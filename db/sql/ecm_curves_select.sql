SELECT sigma, worker, digest, checker IS NOT NULL, whole, factor, x FROM ecm_curves
WHERE job = :job AND number = :number AND sigma > :sigma ORDER BY sigma;
