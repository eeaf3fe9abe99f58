-- The fees are a row with no account, and the wallet's costs are its payments.
SELECT id, name AS account, chain, worthless, opening, iif(account, earned, '0') AS earned,
       iif(account, '0', earned) AS fees, adjusted, iif(account, paid, '0') AS paid,
       iif(account, '0', paid) AS costs, iif(is_kept, '0', closing) AS owed,
       iif(is_kept, closing, '0') AS kept
FROM (SELECT balances.id, account, name, chain, worthless, is_kept,
             amount_sum(amount) FILTER (WHERE time < :from) AS opening,
             amount_sum(amount) FILTER (WHERE time >= :from AND kind IN ('part', 'correction')) AS earned,
             amount_sum(amount) FILTER (WHERE time >= :from AND kind = 'adjustment') AS adjusted,
             amount_sub('0', amount_sum(amount) FILTER (WHERE time >= :from AND kind IN ('payment', 'void'))) AS paid,
             amount_sum(amount) AS closing
      FROM balances
      LEFT JOIN accounts ON accounts.id = account
      CROSS JOIN entries USING (chain, account)
      WHERE time < :to AND balances.id > coalesce(:cursor, 0)
        AND (:account IS NULL OR name = :account) AND (:chain IS NULL OR chain = :chain)
      GROUP BY balances.id ORDER BY balances.id LIMIT :limit)
ORDER BY id;
