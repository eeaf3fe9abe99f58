INSERT INTO searched_ranges VALUES (:job, :first, :past)
ON CONFLICT DO UPDATE SET past = max(past, :past);
