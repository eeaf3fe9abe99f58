-- It comes before the part is written, as a corrected one takes the place of what it was.
INSERT INTO earnings SELECT NULL, :account, chain, worthless, :amount FROM blocks WHERE id = :block
ON CONFLICT DO UPDATE
SET amount = (SELECT amount_sum(term)
              FROM (SELECT earnings.amount AS term UNION ALL SELECT :amount
                    UNION ALL SELECT '-' || amount FROM payouts WHERE block = :block AND account = :account));
