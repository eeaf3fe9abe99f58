INSERT INTO starts SELECT sequence + 1, :run, :time FROM pool;
