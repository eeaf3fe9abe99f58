SELECT state = 'orphaned', scheme IS NULL, held, chain FROM blocks WHERE id = :block;
