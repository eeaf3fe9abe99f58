DELETE FROM ecm_leases WHERE batch = :batch;
