-- A total that is damaged past reading stays so, for the next check to find.
INSERT INTO earnings
SELECT NULL, account, chain, chain = 'devnet', iif(kind IN ('part', 'correction'), amount, '0'),
       iif(kind = 'adjustment', amount, '0'),
       iif(kind IN ('payment', 'void'), amount_sub('0', amount), '0')
FROM entries WHERE id = :entry
ON CONFLICT DO UPDATE
SET amount = coalesce(amount_add(amount, excluded.amount), amount),
    adjusted = coalesce(amount_add(adjusted, excluded.adjusted), adjusted),
    paid = coalesce(amount_add(paid, excluded.paid), paid);
