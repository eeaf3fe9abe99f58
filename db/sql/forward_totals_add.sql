INSERT INTO forward_totals VALUES (:upstream, :status, 1)
ON CONFLICT DO UPDATE SET count = count + 1;
