SELECT jobs.id, algo, template, upstream, difficulty, target, state, created, ended, height, start,
       count, priority, coalesce(stop, 'first'), bound, leased, settled, searched, chain
FROM jobs
JOIN works ON works.id = work
LEFT JOIN posted_jobs ON job = jobs.id
WHERE jobs.id = :job;
