INSERT INTO claim_totals VALUES (:worker, :status, :count)
ON CONFLICT DO UPDATE SET count = count + :count;
