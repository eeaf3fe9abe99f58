DELETE FROM rounds WHERE chain = :chain;
