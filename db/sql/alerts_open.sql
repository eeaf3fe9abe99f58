SELECT * FROM alerts WHERE ended IS NULL;
