SELECT first_seen FROM workers ORDER BY id LIMIT 1;
