SELECT jobs.id, algo, template, coalesce(upstream, ''), difficulty, target, state, created, ended,
       height, start, count, priority, coalesce(stop, 'first'), bound, leased, settled, searched
FROM jobs
JOIN works ON works.id = work
LEFT JOIN posted_jobs ON job = jobs.id
WHERE jobs.id IN (SELECT id FROM jobs WHERE ended IS NULL
                  UNION ALL SELECT id FROM jobs WHERE ended > :since)
ORDER BY jobs.id;
