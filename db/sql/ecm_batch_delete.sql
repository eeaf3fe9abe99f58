DELETE FROM ecm_batches WHERE id = :batch;
