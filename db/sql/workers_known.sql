SELECT name, account, token, control, last_seen, id FROM workers;
