SELECT kind, count(*) FROM alerts WHERE ended IS NULL GROUP BY kind;
