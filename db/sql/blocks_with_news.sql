SELECT id, alerted, state = 'orphaned', time, height, worthless, upstream,
       (SELECT name FROM workers WHERE id = worker)
FROM blocks WHERE alerted < 1 + (state = 'orphaned') ORDER BY id LIMIT 1000;
