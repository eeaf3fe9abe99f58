SELECT id FROM blocks WHERE height = :block ORDER BY state != 'orphaned' DESC, id DESC LIMIT 1;
