-- Each row is a disagreement between the entries and what they were made from, in words.
SELECT DISTINCT format('block %d has a statement, and is not final', block)
FROM payouts LEFT JOIN blocks ON blocks.id = block WHERE state IS NOT 'final' OR settled IS NULL OR held
UNION ALL
SELECT DISTINCT format('the entries of block %d are not those of its statement', block)
FROM (SELECT block, chain, account, time, amount FROM entries WHERE kind IN ('part', 'correction')
      UNION ALL
      SELECT block, chain, account, time, amount_sub('0', amount)
      FROM payouts LEFT JOIN blocks ON blocks.id = block)
GROUP BY block, chain, account, time HAVING amount_sum(amount) IS NOT '0'
UNION ALL
SELECT DISTINCT format('the entries of payment %d are not what it paid', payment)
FROM (SELECT payment, kind, chain, account, time, amount FROM entries WHERE kind IN ('payment', 'void')
      UNION ALL SELECT id, 'payment', chain, account, time, amount FROM payments
      UNION ALL
      SELECT id, 'void', chain, account, time, amount_sub('0', amount) FROM payments WHERE void IS NOT NULL)
GROUP BY payment, kind, chain, account, time HAVING amount_sum(amount) IS NOT '0'
UNION ALL
SELECT format('entry %d is an adjustment or a void with no reason', id)
FROM entries WHERE kind IN ('adjustment', 'void') AND reason IS NULL
UNION ALL
SELECT format('%d entries have been removed', max(id) - count(*)) FROM entries HAVING max(id) != count(*)
UNION ALL
SELECT format('a line of batch %d is not what its payment paid', batch)
FROM batch_lines AS line CROSS JOIN batches ON batches.id = batch LEFT JOIN payments ON payments.id = payment
WHERE payment IS NOT NULL
  AND (payments.account, payments.chain, payments.address, payments.amount)
      IS NOT (line.account, batches.chain, line.address, line.amount)
UNION ALL
SELECT format('a part of block %d is marked paid, by no payment to its account', block)
FROM payouts WHERE payment IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM payments WHERE id = payment AND account = payouts.account AND void IS NULL)
UNION ALL
-- What is owed must reach into the oldest part that is due.
SELECT format('a part of block %d is marked due, though it has been paid', block)
FROM (SELECT account, chain, block, amount AS oldest, min(payouts.id), amount_sum(amount) AS unpaid
      FROM payouts CROSS JOIN blocks ON blocks.id = block
      WHERE payment IS NULL AND account != 0 GROUP BY account, chain) AS parts
CROSS JOIN balances USING (account, chain)
WHERE amount_sub(amount_sub(unpaid, oldest), balance) NOT LIKE '-%'
  AND EXISTS (SELECT 1 FROM payments WHERE account = parts.account AND chain = parts.chain AND void IS NULL);
