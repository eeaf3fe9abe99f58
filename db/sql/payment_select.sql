-- A day's leeway is for a time such as `now`, in a command that is run again.
SELECT id, amount, EXISTS (SELECT 1 FROM batch_lines WHERE payment = payments.id),
       (:address != '' AND :address IS NOT address) OR abs(time - :time) >= 86400000000
FROM payments
WHERE account = :account AND chain = :chain AND trim(reference) = :reference COLLATE NOCASE
  AND void IS NULL;
