-- Each row is a way in which the totals disagree with what they sum, in words. With :account set,
-- only that account's are looked at.
WITH sums AS MATERIALIZED (
    SELECT chain, account, kind, amount_sum(amount) AS amount FROM entries
    WHERE chain BETWEEN coalesce(:chain, '') AND coalesce(:chain, '~')
      AND :account IS NULL
    GROUP BY chain, account, kind
    UNION ALL
    SELECT chain, account, kind, amount_sum(amount) FROM entries
    WHERE chain = :chain AND account = :account GROUP BY kind),
totals AS (
    SELECT * FROM earnings WHERE chain = coalesce(:chain, chain) AND account = coalesce(:account, account))
SELECT format('the %s of %s on %s are not the sum of their entries', total,
              coalesce((SELECT name FROM accounts WHERE id = account), 'the fees'), chain)
FROM (SELECT chain, account, amount,
             CASE WHEN kind IN ('part', 'correction') THEN 'earnings'
                  WHEN kind = 'adjustment' THEN 'adjustments'
                  WHEN kind IN ('payment', 'void') THEN 'payments' END AS total
      FROM sums
      UNION ALL SELECT chain, account, amount_sub('0', amount), 'earnings' FROM totals
      UNION ALL SELECT chain, account, amount_sub('0', adjusted), 'adjustments' FROM totals
      UNION ALL SELECT chain, account, paid, 'payments' FROM totals)
GROUP BY chain, account, total HAVING amount_sum(amount) IS NOT '0'
UNION ALL
SELECT format('the rewards on %s are not the sum of the earnings and the fees', chain)
FROM (SELECT chain, reward AS amount FROM blocks
      WHERE :account IS NULL AND chain = coalesce(:chain, chain) AND settled AND scheme IS NOT NULL
      UNION ALL SELECT chain, amount_sub('0', amount) FROM totals WHERE :account IS NULL)
GROUP BY chain HAVING amount_sum(amount) IS NOT '0'
UNION ALL
SELECT format('the lines of batch %d are not those that were exported', id) FROM batches
WHERE id IN (SELECT batch FROM reservations WHERE chain = coalesce(:chain, chain))
  AND summary IS NOT (SELECT group_concat(address || ' ' || amount, ',')
                      FROM (SELECT address, amount_sum(amount) AS amount FROM batch_lines
                            WHERE batch = batches.id GROUP BY address ORDER BY address));
