-- With whether all its shares are still there.
SELECT id, first_share >= (SELECT min(id) FROM shares)
FROM blocks WHERE settled IS NOT NULL AND scheme IS NOT NULL ORDER BY id;
