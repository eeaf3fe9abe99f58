-- The queries of `adit-server audit`. It also runs ledger_check, in ledger.sql.

-- name: audit_shares
-- Every share. The last column is the highest id, for the progress display.
SELECT id, algo, template, nonce, difficulty, (SELECT max(id) FROM shares) FROM whole_shares;

-- name: audit_solutions
-- Every block, and every solution of a posted job. The last column is the difficulty to meet. It is
-- 1 for a block that was found by searching the chain, whose difficulty is not known.
SELECT 'block ' || blocks.id, algo, template, nonce, hash,
       iif(blocks.work = jobs.work, blocks.difficulty, '1')
FROM blocks LEFT JOIN works ON works.id = blocks.work LEFT JOIN jobs ON jobs.id = job
UNION ALL
SELECT 'a solution of job ' || job_text(job), algo, template, nonce, hash, difficulty
FROM solutions LEFT JOIN jobs ON jobs.id = job LEFT JOIN works ON works.id = work;

-- name: audit_totals
-- Each row describes a share that disagrees with its job or worker, or a wrong count of accepted
-- shares.
SELECT format('share %d is not of its job''s work, or not in its worker''s account', shares.id)
FROM shares LEFT JOIN jobs ON jobs.id = job LEFT JOIN workers ON workers.id = worker
WHERE shares.account IS NOT workers.account
   OR shares.work IS NOT jobs.work AND NOT EXISTS (
      -- Where templates are block headers, a mining job's shares each have their own header.
      SELECT 1 FROM works AS own, works AS its
      WHERE own.id = shares.work AND its.id = jobs.work AND own.algo = its.algo
        AND upstream IS NOT NULL AND has_headers(own.algo))
UNION ALL
SELECT format('worker %s has %d shares, and a total of %d', coalesce(name, worker), sum(stored), sum(counted))
FROM (SELECT worker, count(*) AS stored, 0 AS counted FROM shares GROUP BY worker
      UNION ALL SELECT id, pruned_shares, 0 FROM workers
      UNION ALL SELECT worker, 0, count FROM claim_counts WHERE status = 'accepted')
LEFT JOIN workers ON id = worker
GROUP BY worker HAVING sum(stored) != sum(counted);

-- name: audit_lookups
-- Each row describes a share that is stored twice, or that a look-up would miss. Expired shares get no
-- keys while the database is damaged.
SELECT format('share %d repeats share %d', max(id), min(id))
FROM whole_shares GROUP BY work, nonce HAVING count(*) > 1
UNION ALL
SELECT format('a duplicate of share %d would not be noticed', shares.id)
FROM shares CROSS JOIN works ON works.id = shares.work
WHERE shares.id > last_share AND shares.id <= (SELECT counted_share FROM pool)
   OR shares.id < unkeyed
  AND shares.id >= (SELECT coalesce(max(id), 0) FROM shares WHERE time < (SELECT kept_since FROM pool))
  AND NOT EXISTS (
      SELECT 1 FROM share_keys WHERE work = shares.work AND suffix = shares.suffix)
UNION ALL
SELECT format('the lists of shares would miss some of %d to %d', first, last)
FROM share_ranges
WHERE last < 1 << 62
  AND (SELECT count(*) FROM shares WHERE id BETWEEN first AND last)
      != (SELECT count(DISTINCT shares.id)
          FROM segment_workers AS lists CROSS JOIN json_each(places)
          CROSS JOIN shares ON shares.id = first + value AND shares.worker = lists.worker
          WHERE segment = first >> 13 AND time BETWEEN earliest AND latest);

-- name: audit_rollups
-- Each row describes a worker's roll-up of :span that disagrees with its shares and samples. The
-- roll-ups by the second are checked, and then by :span 60 those from before the seconds, which have
-- no samples left. Misdated rows are in no roll-up.
WITH kept (since, until) AS (
    SELECT max(kept_since / 1000000 + 1, :earliest, (SELECT since FROM spans WHERE span = :span)),
           iif(:span = 1, 1 << 40, (SELECT since FROM spans WHERE span = 1))
    FROM pool)
SELECT format('the roll-up of worker %d at %s disagrees with its shares and reports', subject,
              time_text(start * 1000000))
FROM (SELECT start, subject, algo, shares, work, hashes, elapsed, busy FROM rollups WHERE span = :span
      UNION ALL
      SELECT time / 1000000 / :span * :span, worker, (SELECT algo FROM works WHERE id = work), -1,
             -difficulty, 0, 0, 0
      FROM shares WHERE id <= (SELECT rolled_share FROM pool)
        AND NOT EXISTS (SELECT 1 FROM misdated WHERE id <= last_share AND time >= since)
      UNION ALL
      SELECT time / 1000000, worker, algo, 0, 0, -hashes, -elapsed, -busy
      FROM samples WHERE :span = 1 AND id <= (SELECT rolled_sample FROM pool)
        AND NOT EXISTS (SELECT 1 FROM misdated WHERE id <= last_sample AND time >= since))
WHERE start >= (SELECT since FROM kept) AND start < (SELECT until FROM kept)
GROUP BY start, subject, algo
HAVING total(shares) != 0 OR NOT cancels(work)
    OR :span = 1 AND NOT (cancels(hashes) AND cancels(elapsed) AND cancels(busy));

-- name: audit_spans
-- Each row describes a roll-up of :span that disagrees with the workers' roll-ups of the span
-- :source.
SELECT format('the roll-up of %d s at %s disagrees with its parts', abs(:span), time_text(start * 1000000))
FROM (SELECT start, subject, algo, shares, work, hashes, elapsed, busy FROM rollups WHERE span = :span
      UNION ALL
      SELECT start / :span * :span,
             CASE WHEN :span > 0 THEN subject WHEN whole THEN 0
                  ELSE (SELECT account FROM workers WHERE id = subject) END,
             algo, -shares, -work, -hashes, -elapsed, -busy
      FROM rollups, (SELECT 0 AS whole UNION ALL SELECT 1 WHERE :span < 0) WHERE span = :source)
WHERE start >= (SELECT since FROM spans WHERE span = :source)
GROUP BY start, subject, algo
HAVING total(shares) != 0 OR NOT cancels(work) OR NOT cancels(hashes) OR NOT cancels(elapsed)
    OR NOT cancels(busy);

-- name: audit_ledger
-- Each row describes a disagreement between the entries and the statements, payments or batches
-- that they record.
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
-- Payments cover the oldest parts first, so the newer due parts must sum to less than the balance.
SELECT format('a part of block %d is marked due, though it has been paid', block)
FROM (SELECT account, chain, block, amount AS oldest, min(payouts.id), amount_sum(amount) AS unpaid
      FROM payouts CROSS JOIN blocks ON blocks.id = block
      WHERE payment IS NULL AND account != 0 GROUP BY account, chain) AS parts
CROSS JOIN balances USING (account, chain)
WHERE amount_sub(amount_sub(unpaid, oldest), balance) NOT LIKE '-%'
  AND EXISTS (SELECT 1 FROM payments WHERE account = parts.account AND chain = parts.chain AND void IS NULL);

-- name: audit_settled
-- Each block that has a statement, whether all its shares are still stored, and the fraction of the
-- blocks done.
SELECT id, first_share >= (SELECT min(id) FROM shares), 1.0 * id / (SELECT max(id) FROM blocks)
FROM blocks WHERE settled IS NOT NULL AND scheme IS NOT NULL ORDER BY id;

-- name: audit_part
-- Counts the block's parts: all of them, or with :account set those that match exactly.
SELECT count(*) FROM payouts
WHERE block = :block AND (:account IS NULL OR account = :account AND work IS :work AND amount = :amount);

-- name: audit_subtree
SELECT count(*) FROM branches
WHERE block = :block AND level = 0 AND place = :place AND newest = :newest AND counted = :counted;

-- name: ecm_audit_numbers
SELECT job, number, value, done, checked, whole, curves_kept, ecm_numbers.first_sigma,
       ecm_numbers.curves, modulus
FROM ecm_numbers CROSS JOIN ecm_jobs ON id = job;

-- name: ecm_audit_factors
SELECT factor FROM ecm_factors WHERE job = :job AND number = :number;
