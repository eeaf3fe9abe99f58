DELETE FROM crashes WHERE job = :job;
