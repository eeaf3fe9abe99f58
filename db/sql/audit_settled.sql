-- With whether all its shares are still there, and how far through the blocks it is.
SELECT id, first_share >= (SELECT min(id) FROM shares), 1.0 * id / (SELECT max(id) FROM blocks)
FROM blocks WHERE settled IS NOT NULL AND scheme IS NOT NULL ORDER BY id;
