DELETE FROM ecm_curves
WHERE job = :job AND number = :number AND worker = :worker AND checker IS NULL;
