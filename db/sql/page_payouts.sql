-- A part that is paid shows the address of that time.
SELECT payouts.id, time_text(blocks.time) AS time, blocks.chain, worthless,
       CAST(block AS TEXT) AS block, height, scheme, reward, reward_source, name AS account,
       iif(payment, payments.address, addresses.address) AS address, payouts.work, payouts.amount,
       CASE WHEN name IS NULL THEN 'fee' WHEN payment THEN 'paid'
            WHEN payouts.account = 1 AND addresses.address IS NULL THEN 'kept' ELSE 'due' END AS state,
       time_text(payments.time) AS paid, reference, root, leaves, partial
FROM payouts
CROSS JOIN blocks ON blocks.id = block
LEFT JOIN accounts ON accounts.id = payouts.account
LEFT JOIN addresses ON addresses.account = payouts.account AND addresses.chain = blocks.chain
LEFT JOIN payments ON payments.id = payment
WHERE payouts.id < coalesce(:cursor, 9e18)
  AND blocks.time >= :from AND blocks.time < :to
  AND (:block IS NULL OR block = :block)
  AND (:account IS NULL OR name = :account)
  AND (:chain IS NULL OR blocks.chain = :chain)
  AND (:state IS NULL
       OR :state = CASE WHEN name IS NULL THEN 'fee' WHEN payment THEN 'paid'
                        WHEN payouts.account = 1 AND addresses.address IS NULL THEN 'kept' ELSE 'due' END)
ORDER BY payouts.id DESC LIMIT :limit;
