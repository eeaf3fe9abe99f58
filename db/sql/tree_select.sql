SELECT root, leaves, EXISTS (SELECT 1 FROM branches WHERE block = :block AND node IS NULL),
       (SELECT min(id) FROM shares)
FROM blocks WHERE id = :block;
