SELECT status, sum(count) FROM claim_totals GROUP BY status;
