INSERT INTO batches VALUES (NULL, :chain, nullif(:stamp, ''), :summary, :time, iif(:cancelled, :time, NULL))
RETURNING id;
