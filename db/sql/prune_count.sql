UPDATE workers SET pruned_shares = pruned_shares + count
FROM (SELECT worker, count(*) AS count FROM shares NOT INDEXED WHERE id <= :last AND time < :before GROUP BY 1)
WHERE id = worker;
