-- When the last backup was saved, and since when there could have been one. A pool that has only
-- ever mined the devnet needs none.
SELECT backed_up, (SELECT time FROM starts ORDER BY sequence LIMIT 1) FROM pool
WHERE backed_up IS NOT NULL OR EXISTS (SELECT 1 FROM jobs WHERE chain > 'devnet' OR chain < 'devnet');
