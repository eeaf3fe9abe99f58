SELECT block, place, newest, counted FROM branches
WHERE block = :block AND level = 0 AND newest >= :share ORDER BY place DESC LIMIT 1;
