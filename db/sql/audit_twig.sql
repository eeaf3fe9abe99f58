SELECT count(*) FROM branches
WHERE block = :block AND level = 0 AND place = :place AND newest = :newest AND counted = :counted;
