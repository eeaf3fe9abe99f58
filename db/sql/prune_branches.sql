-- Those of statements whose shares have all gone.
DELETE FROM branches WHERE (block, level, place) IN (
    SELECT block, level, place FROM (SELECT * FROM branches ORDER BY block LIMIT :rows)
    WHERE (SELECT last_share FROM blocks WHERE id = block) < (SELECT min(id) FROM shares));
