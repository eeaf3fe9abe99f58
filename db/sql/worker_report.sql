UPDATE workers
SET device = coalesce(nullif(:device, ''), device), celsius = :celsius, watts = :watts,
    throttles = :throttles, fault = nullif(:fault, ''), last_seen = :time
WHERE id = :worker;
