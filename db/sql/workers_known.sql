SELECT name, account, token, control, last_seen FROM workers;
