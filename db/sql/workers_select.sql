SELECT workers.id, workers.name, host, accounts.name, device, first_seen, last_seen, control,
       celsius, watts, throttles, fault, workers.id IN (SELECT worker FROM ecm_batches)
FROM workers CROSS JOIN accounts ON accounts.id = account
WHERE workers.name > coalesce(:after, '')
  AND (:worker IS NULL OR workers.name = :worker)
  AND (:host IS NULL OR host = :host)
  AND (:account IS NULL OR accounts.name = :account)
ORDER BY workers.name;
