-- Two batches with no stamp in their files may pay the same. Then it is the one that has this
-- reference already, or else the oldest that is open, or else the last.
SELECT id, summary = :summary AND chain = :chain, references_it, unpaid, reference,
       cancelled IS NOT NULL, voided, total(unpaid > 0) OVER ()
FROM (SELECT batches.id, batches.chain, summary, cancelled,
             max(reference = :reference AND void IS NULL) AS references_it,
             max(reference = :reference AND void IS NOT NULL) AS voided,
             total(payments.id IS NULL OR void IS NOT NULL) AS unpaid,
             max(reference) FILTER (WHERE void IS NULL) AS reference
      FROM batches CROSS JOIN batch_lines ON batch = batches.id
      LEFT JOIN payments ON payments.id = payment
      WHERE CASE WHEN :batch IS NOT NULL THEN batches.id = :batch
                 WHEN :stamp != '' THEN stamp = :stamp
                 ELSE batches.chain = :chain AND summary = :summary END
      GROUP BY batches.id)
ORDER BY references_it IS 1 DESC, voided IS 1 DESC, iif(cancelled IS NULL AND unpaid > 0, id, 9e18), id DESC
LIMIT 1;
