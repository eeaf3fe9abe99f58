DELETE FROM arrival_keys;
