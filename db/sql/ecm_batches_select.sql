SELECT id, began, worker, bits, rounds, b1 FROM ecm_batches ORDER BY id DESC;
