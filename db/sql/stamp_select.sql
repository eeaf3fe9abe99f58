SELECT generation, (SELECT run FROM starts ORDER BY sequence DESC LIMIT 1), sequence, secret FROM pool;
