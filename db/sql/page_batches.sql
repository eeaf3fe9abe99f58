SELECT id, CAST(id AS TEXT) AS batch, time_text(created) AS time, chain, state, accounts, amount,
       reference, stamp
FROM (SELECT batches.id, created, batches.chain, stamp, count(*) AS accounts,
             amount_sum(batch_lines.amount) AS amount, max(reference) AS reference,
             CASE WHEN cancelled IS NOT NULL THEN 'cancelled' WHEN count(payment) < count(*) THEN 'open'
                  WHEN count(payments.id) = 0 THEN 'void' ELSE 'paid' END AS state
      FROM batches CROSS JOIN batch_lines ON batch = batches.id
      LEFT JOIN payments ON payments.id = payment AND void IS NULL
      WHERE batches.id BETWEEN coalesce(:id, 0) AND coalesce(:id, :cursor - 1, 9e18)
        AND (:chain IS NULL OR batches.chain = :chain)
      GROUP BY batches.id)
WHERE :state IS NULL OR state = :state
ORDER BY id DESC LIMIT :limit;
