SELECT state, count(*) FROM blocks GROUP BY state;
