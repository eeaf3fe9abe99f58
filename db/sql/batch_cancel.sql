UPDATE batches SET cancelled = iif(:time IS NULL, NULL, coalesce(cancelled, :time)) WHERE id = :batch;
