DELETE FROM ecm_disputes WHERE job = :job OR :worker IN (author, rival);
