SELECT sequence FROM pool;
