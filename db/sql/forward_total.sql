SELECT count FROM forward_totals WHERE upstream = :upstream AND status = :status;
