SELECT kind, count(*) FROM alerts INDEXED BY alerts_by_end WHERE ended IS NULL GROUP BY kind;
