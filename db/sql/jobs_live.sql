SELECT id FROM jobs WHERE ended IS NULL
UNION ALL SELECT id FROM jobs WHERE ended > :since
ORDER BY id;
