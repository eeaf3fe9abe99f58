SELECT name, account FROM workers;
