SELECT count(*) FROM blocks;
