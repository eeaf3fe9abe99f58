UPDATE batches SET stamp = :stamp WHERE id = :batch;
